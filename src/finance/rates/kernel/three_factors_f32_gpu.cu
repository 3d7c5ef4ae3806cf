#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template KernelFunction<float> kernel_of<float, 3, false>(bool, Kernel);

}  // namespace gridstride::finance::rates
