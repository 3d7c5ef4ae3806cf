#pragma once

namespace gridstride::runtime {

/// A call on a GPU makes that card the thread's current one, which other libraries on the thread would
/// notice. This puts back what was there.
class KeepDevice {
 public:
  explicit KeepDevice(bool may_use_gpu);
  ~KeepDevice();
  KeepDevice(const KeepDevice&) = delete;
  KeepDevice& operator=(const KeepDevice&) = delete;

 private:
  /// The driver's context. Asking the runtime instead would start one on the first card.
  void* before_ = nullptr;
  bool active_ = false;
};

}  // namespace gridstride::runtime
