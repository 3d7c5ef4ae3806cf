/// Facts about the cards. Only a build with CUDA has these.
#pragma once

#include "gridstride/devices.hpp"

namespace gridstride::runtime {

/// Throws RunError, saying why, if there are none.
int count_gpus();
GpuInfo describe_gpu(int index);

}  // namespace gridstride::runtime
