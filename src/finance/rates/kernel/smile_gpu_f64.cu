#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template KernelFunction<double> kernel_for<double, true>(const Program<double>&, Kernel);

}  // namespace gridstride::finance::rates
