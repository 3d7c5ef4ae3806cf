#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template KernelFunction<float> kernel_for<float, false>(const Program<float>&, Kernel);

}  // namespace gridstride::finance::rates
