#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template KernelFunction<double> kernel_of<double, 3, true>(bool, Kernel);
template KernelFunction<double> kernel_of<double, 6, true>(bool, Kernel);
template KernelFunction<double> kernel_of<double, any_factors, true>(bool, Kernel);

}  // namespace gridstride::finance::rates
