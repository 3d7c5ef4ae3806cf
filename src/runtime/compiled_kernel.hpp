/// Kernels that are compiled while the program runs. Only a build with CUDA compiles this.
#pragma once

#include <cuda.h>

#include "runtime/gpu.hpp"
#include "runtime/kernel_cache.hpp"

namespace gridstride::runtime {

/// Returns machine code for a compute capability, such as 90. It needs no GPU. Throws RunError if NVRTC
/// cannot be loaded or fails. The environment's GRIDSTRIDE_NVRTC names another library to load.
std::string compile_kernel(const KernelSource& source, int capability);

/// Returns a text that differs whenever the machine code could.
std::string kernel_identity(const KernelSource& source, int capability);

/// A kernel of one argument, loaded on a card.
class CompiledKernel {
 public:
  /// Throws RunError if the card cannot load the code.
  CompiledKernel(const Gpu& gpu, const std::string& code, const char* name);
  CompiledKernel(const CompiledKernel&) = delete;
  CompiledKernel& operator=(const CompiledKernel&) = delete;
  ~CompiledKernel();

  [[nodiscard]] int resident_blocks(Gpu& gpu, int threads, std::size_t shared_bytes) const;
  void launch(Gpu& gpu, const char* name, const LaunchShape& shape, void* argument) const;

 private:
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
};

/// Returns the kernel from memory or from the KernelCache. Failing that, the caller would spend `seconds`
/// without it, and it is compiled once all such seconds pass `patience`. Until then the result is null. It is
/// also null if it cannot be compiled, and `failure` then says why.
std::shared_ptr<const CompiledKernel> kernel_for(Gpu& gpu, const KernelSource& source, double seconds,
                                                 double patience, std::string& failure);

}  // namespace gridstride::runtime
