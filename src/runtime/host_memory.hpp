#pragma once

#include <cstdint>

namespace gridstride::runtime {

/// What the system could give without swapping, within any limit on this process or its container.
std::int64_t available_host_bytes();

}  // namespace gridstride::runtime
