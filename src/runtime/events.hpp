/// Events, streams and special memory for work on several streams. Only a build with CUDA compiles this.
#pragma once

#include "runtime/gpu.hpp"

namespace gridstride::runtime {

/// A point in a stream that other streams, or the host, can wait for.
class Event {
 public:
  explicit Event(unsigned flags = cudaEventDisableTiming) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags), "creating an event");
    event_.reset(event, cudaEventDestroy);
  }

  void record(cudaStream_t stream) { check(cudaEventRecord(event_.get(), stream), "recording an event"); }
  /// Makes later work on `stream` wait for this event.
  void hold(cudaStream_t stream) { check(cudaStreamWaitEvent(stream, event_.get()), "ordering streams"); }
  void wait() { check(cudaEventSynchronize(event_.get()), "running a kernel"); }

  /// Returns the time between two events. Both must have been created with cudaEventDefault.
  double seconds_since(const Event& start) {
    wait();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.event_.get(), event_.get()), "reading a timer");
    return 1e-3 * milliseconds;
  }

 private:
  std::shared_ptr<std::remove_pointer_t<cudaEvent_t>> event_;
};

/// Creates a stream on the current card. With cudaStreamDefault it synchronises with the default stream.
inline std::shared_ptr<CUstream_st> make_stream(unsigned flags) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "creating a stream");
  return {stream, cudaStreamDestroy};
}

/// Allocates uninitialised page-locked host memory, which a card's copy engines can access directly.
template <class T>
std::shared_ptr<T> allocate_pinned(std::size_t count) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(T)), "pinning host memory");
  return {static_cast<T*>(memory), cudaFreeHost};
}

/// Allocates uninitialised managed memory, whose pages move to whichever processor touches them.
template <class T>
std::shared_ptr<T> allocate_managed(std::size_t count) {
  void* memory = nullptr;
  check(cudaMallocManaged(&memory, count * sizeof(T)), "allocating managed memory");
  return {static_cast<T*>(memory), cudaFree};
}

/// Launches a kernel on any stream, with an attribute such as a cooperative launch or a cluster size.
template <class... Parameters>
void launch_on(cudaStream_t stream, cudaLaunchAttribute attribute, void (*kernel)(Parameters...),
               const LaunchShape& shape, std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> pointers{static_cast<void*>(&arguments)...};
  const cudaLaunchConfig_t configuration{shape.blocks, shape.threads, shape.shared_bytes,
                                         stream,       &attribute,    1};
  check(cudaLaunchKernelExC(&configuration, reinterpret_cast<const void*>(kernel), pointers.data()),
        "launching a kernel");
}

/// Asks for a cooperative launch: all blocks are resident at once, so they may wait for each other.
inline cudaLaunchAttribute cooperative() {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeCooperative;
  attribute.val.cooperative = 1;
  return attribute;
}

}  // namespace gridstride::runtime
