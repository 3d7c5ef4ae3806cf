#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template KernelFunction<float> kernel_of<float, 6, false>(bool, Kernel);
template KernelFunction<float> kernel_of<float, 6, true>(bool, Kernel);
template KernelFunction<float> kernel_of<float, any_factors, false>(bool, Kernel);
template KernelFunction<float> kernel_of<float, any_factors, true>(bool, Kernel);

}  // namespace gridstride::finance::rates
