#include "runtime/device_guard.hpp"

#include "gridstride/error.hpp"
#include "runtime/library.hpp"

namespace gridstride::runtime {
namespace {

/// Looks up a function of the CUDA driver. Returns null if there is no driver.
template <class Argument>
int (*driver_call(const char* name))(Argument) try {
  return reinterpret_cast<int (*)(Argument)>(load_symbol("libcuda.so.1", name));
} catch (const RunError&) {
  return nullptr;
}

}  // namespace

DeviceGuard::DeviceGuard(bool may_use_gpu) {
  if (!may_use_gpu) return;
  static const auto get = driver_call<void**>("cuCtxGetCurrent");
  active_ = get != nullptr;
  if (active_) get(&before_);  // if the driver has not started, this fails and before_ stays null
}

DeviceGuard::~DeviceGuard() {
  if (!active_) return;
  static const auto set = driver_call<void*>("cuCtxSetCurrent");
  set(before_);
}

}  // namespace gridstride::runtime
