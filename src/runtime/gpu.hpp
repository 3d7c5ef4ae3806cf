/// Checked wrappers around the CUDA runtime. Only a build with CUDA compiles this.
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

/// The resources of a card that kernels may use. Results never depend on them, as tests that lower them show.
struct GpuLimits {
  int multiprocessors = 0;
  int warps_per_block = 32;
  std::size_t shared_bytes_per_block = 0;
  /// Solvers size their work arrays to stay under this, or take the least that they can run with.
  std::size_t scratch_bytes = 0;
  /// Under CUDA 12, CUB scans and selects with 32-bit counts. So longer arrays go in pieces of this size.
  int items_per_call = 1 << 30;
};

struct LaunchShape {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
  /// The number of blocks along x that run together and can reach each other's shared memory.
  unsigned cluster = 1;
};

/// Returns whether a kernel was compiled for a card with clusters of blocks, which came with Hopper.
bool has_clusters(const void* kernel);

/// Returns enough blocks for `count` items, up to the grid's limit. Kernels stride over any remainder.
inline unsigned blocks_for(std::int64_t count, std::int64_t per_block) {
  return static_cast<unsigned>(std::clamp<std::int64_t>((count + per_block - 1) / per_block, 1, INT32_MAX));
}

/// One card, with the stream that all of a Context's work runs on.
class Gpu {
 public:
  /// Throws RunError, saying why, if that card cannot run this build's kernels.
  explicit Gpu(int index);
  /// Returns the first usable card, searching cyclically from number `start`, or null if there is none.
  static std::shared_ptr<Gpu> first_usable(int start);

  /// Returns the same card and limits, with a stream and an arena of its own, for another thread to use.
  [[nodiscard]] std::shared_ptr<Gpu> with_new_stream() const;

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Returns the card's UUID, which no other card on any machine has.
  [[nodiscard]] const std::array<char, 16>& identity() const { return identity_; }
  [[nodiscard]] GpuLimits& limits() { return limits_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  /// Makes this card the thread's current device.
  void select() const;
  /// Enables peer access to the other card's memory, if possible. Otherwise copies pass through the host.
  void reach(const Gpu& other) const;
  /// Returns whether `pointer` is in this card's memory or in managed memory.
  [[nodiscard]] bool holds(const void* pointer) const;
  /// Queues a copy between any two memories.
  void copy(void* to, const void* from, std::size_t bytes);

  /// Returns this card's single instance of `T`, which is constructed from the Gpu on first use.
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

  /// Launches a kernel through an untyped pointer, such as one that a user's compiler built.
  void launch(const char* name, const void* kernel, const LaunchShape& shape, void** arguments);

  /// Returns how many blocks of a kernel the card runs at once.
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
  Gpu(const Gpu& card, const GpuLimits& limits);
  void create_stream();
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

/// Allocates work arrays that last for a scope, and makes their card the thread's current device. The card's
/// arena keeps the storage for the next scope, so a repeated call allocates nothing. Scopes nest.
class Scratch {
 public:
  explicit Scratch(Gpu& gpu);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Returns an uninitialised device array of `count` elements.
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
