/// Queries about the machine's GPUs. Only a build with CUDA has these.
#pragma once

#include "gridstride/devices.hpp"

namespace gridstride::runtime {

/// Returns the number of GPUs. Throws RunError, with the reason, if there are none.
int count_gpus();
GpuInfo describe_gpu(int index);

}  // namespace gridstride::runtime
