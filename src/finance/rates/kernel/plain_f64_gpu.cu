#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template KernelFunction<double> kernel_of<double, 1, false>(bool, Kernel);
template KernelFunction<double> kernel_of<double, 3, false>(bool, Kernel);
template KernelFunction<double> kernel_of<double, 6, false>(bool, Kernel);
template KernelFunction<double> kernel_of<double, any_factors, false>(bool, Kernel);

}  // namespace gridstride::finance::rates
