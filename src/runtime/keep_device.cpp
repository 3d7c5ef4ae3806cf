#include "runtime/keep_device.hpp"

#include "gridstride/error.hpp"
#include "runtime/library.hpp"

namespace gridstride::runtime {
namespace {

/// Null without a driver.
template <class Argument>
int (*driver_call(const char* name))(Argument) try {
  return reinterpret_cast<int (*)(Argument)>(load_symbol("libcuda.so.1", name));
} catch (const RunError&) {
  return nullptr;
}

}  // namespace

KeepDevice::KeepDevice(bool may_use_gpu) {
  if (!may_use_gpu) return;
  static const auto get = driver_call<void**>("cuCtxGetCurrent");
  active_ = get != nullptr;
  if (active_) get(&before_);  // it fails if the driver has not started, and then there is none
}

KeepDevice::~KeepDevice() {
  if (!active_) return;
  static const auto set = driver_call<void*>("cuCtxSetCurrent");
  set(before_);
}

}  // namespace gridstride::runtime
