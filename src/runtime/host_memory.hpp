#pragma once

#include <cstdint>

namespace gridstride::runtime {

/// Returns the memory available without swapping, within any limit on this process or its container.
std::int64_t available_host_bytes();

}  // namespace gridstride::runtime
