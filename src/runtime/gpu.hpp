/// The CUDA runtime behind checked calls. Only a build with CUDA compiles this.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/attachments.hpp"

namespace gridstride::runtime {

/// Throws RunError, naming `action`, unless `status` is success.
void check(cudaError_t status, const char* action);

/// Device memory with one owner.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes);

  [[nodiscard]] void* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t bytes() const { return memory_ ? bytes_ : 0; }

 private:
  struct Free {
    void operator()(void* memory) const { cudaFree(memory); }
  };
  std::unique_ptr<void, Free> memory_;
  std::size_t bytes_ = 0;
};

/// What kernels may use of a card. Results never depend on these, which tests show by lowering them.
struct GpuLimits {
  int multiprocessors = 0;
  int warps_per_block = 32;
  std::size_t shared_bytes_per_block = 0;
  /// Solvers size their work arrays to stay under this, or take the least that they can run with.
  std::size_t scratch_bytes = 0;
};

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

/// Enough blocks to give each of `count` items a place, as far as a grid allows. Kernels stride over the
/// rest.
inline unsigned blocks_for(std::int64_t count, std::int64_t per_block) {
  return static_cast<unsigned>(std::clamp<std::int64_t>((count + per_block - 1) / per_block, 1, INT32_MAX));
}

/// One card, with the stream that all of a Context's work runs on.
class Gpu {
 public:
  /// Throws RunError, saying why, if that card cannot run this build's kernels.
  explicit Gpu(int index);
  /// Counting round the cards from number `start`. Null if there is none.
  static std::shared_ptr<Gpu> first_usable(int start);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// The card's UUID, which no other card on any machine has.
  [[nodiscard]] const std::array<char, 16>& identity() const { return identity_; }
  [[nodiscard]] GpuLimits& limits() { return limits_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// Makes it the thread's current device.
  void select() const;
  /// Lets it read the other card's memory directly, if it can. Otherwise copies pass through the host.
  void reach(const Gpu& other) const;
  /// Whether that is this card's memory, or managed memory.
  [[nodiscard]] bool holds(const void* pointer) const;
  /// Queues a copy between any two memories.
  void copy(void* to, const void* from, std::size_t bytes);

  /// The card's one `T`, made from it on first use.
  template <class T>
  T& attached() {
    return attached_.get<T>(*this);
  }

  template <class T>
  void zero(T* device, std::size_t count) {
    check(cudaMemsetAsync(device, 0, count * sizeof(T), stream_.get()), "clearing device memory");
  }

  /// Returns once `host` is filled, so it also surfaces the errors of earlier kernels.
  template <class T>
  void download(const T* device, std::span<T> host) {
    copy(host.data(), device, host.size_bytes());
    wait();
  }

  template <class T>
  T download(const T* device) {
    T host;
    download(device, std::span(&host, 1));
    return host;
  }

  template <class... Parameters>
  void launch(const char* name, void (*kernel)(Parameters...), const LaunchShape& shape,
              std::type_identity_t<Parameters>... arguments) {
    std::array<void*, sizeof...(Parameters)> pointers{static_cast<void*>(&arguments)...};
    launch(name, reinterpret_cast<const void*>(kernel), shape, pointers.data());
  }

  /// For a kernel that a user's compiler made.
  void launch(const char* name, const void* kernel, const LaunchShape& shape, void** arguments);

  /// How many blocks of a kernel the card runs at once.
  template <class Kernel>
  [[nodiscard]] int resident_blocks(Kernel* kernel, int threads, std::size_t shared_bytes = 0) const {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reinterpret_cast<const void*>(kernel),
                                                        threads, shared_bytes),
          "sizing a launch");
    return std::max(blocks, 1) * limits_.multiprocessors;
  }

  void wait();

 private:
  friend class Scratch;
  struct DestroyStream {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
  };

  int index_;
  std::string name_;
  std::array<char, 16> identity_{};
  GpuLimits limits_;
  std::unique_ptr<std::remove_pointer_t<cudaStream_t>, DestroyStream> stream_;
  std::vector<Buffer> arena_;
  std::size_t arena_in_use_ = 0;
  Attachments attached_;
};

/// Work arrays that last for a scope, and whose card becomes the thread's current device. The card's
/// arena keeps the storage for the next scope, so a repeated call allocates nothing. Scopes nest.
class Scratch {
 public:
  explicit Scratch(Gpu& gpu);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Uninitialised.
  template <class T>
  T* take(std::size_t count) {
    return static_cast<T*>(take_bytes(count * sizeof(T)));
  }

  template <class T>
  T* zeros(std::size_t count) {
    T* device = take<T>(count);
    gpu_.zero(device, count);
    return device;
  }

  template <class T>
  T* upload(std::span<const T> host) {
    T* device = take<T>(host.size());
    gpu_.copy(static_cast<void*>(device), static_cast<const void*>(host.data()), host.size_bytes());
    return device;
  }

  template <class T>
  const T* upload(const std::vector<T>& host) {
    return upload(std::span(host));
  }

 private:
  void* take_bytes(std::size_t bytes);

  Gpu& gpu_;
  std::size_t mark_;
};

}  // namespace gridstride::runtime
