#pragma once

namespace gridstride::runtime {

/// Restores the thread's current CUDA context at the end of a scope. A call on a GPU makes that card the
/// current one, which would otherwise affect other libraries on the thread.
class DeviceGuard {
 public:
  explicit DeviceGuard(bool may_use_gpu);
  ~DeviceGuard();
  DeviceGuard(const DeviceGuard&) = delete;
  DeviceGuard& operator=(const DeviceGuard&) = delete;

 private:
  /// The saved driver context. Querying the runtime API instead would create a context on the first card.
  void* before_ = nullptr;
  bool active_ = false;
};

}  // namespace gridstride::runtime
