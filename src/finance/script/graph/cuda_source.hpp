/// Writes a listing as a CUDA kernel with its tables.
#pragma once

#include <string>

#include "finance/script/graph/pieces.hpp"
#include "runtime/kernel_cache.hpp"

namespace gridstride::finance::script {

struct KernelOptions {
  int real_bytes;
  bool stores_draws;
  bool shared_sums;
  int first_place;
};

/// The members that a Launch also has mean the same, but that a real is a position in the listing's numbers.
struct CudaKernel {
  /// It is made from the graph's operations and whole numbers alone. No name, text or number of a script is
  /// in it. It is empty if the listing has too much that does not repeat to be compiled in a fair time.
  std::string source;

  std::vector<int> integers;
  std::vector<int> reals;
  std::vector<int> fixed;
  int memory_size = 0;
};

inline constexpr const char* kernel_name = "script_kernel";

CudaKernel write_kernel(const Listing& listing, const KernelOptions& options);

/// Returns the project's headers that such a kernel includes. cmake/KernelHeaders.cmake defines this.
std::span<const runtime::SourceFile> kernel_headers();

}  // namespace gridstride::finance::script
