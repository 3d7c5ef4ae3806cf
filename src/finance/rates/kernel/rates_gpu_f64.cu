#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template void simulate_on_gpu(runtime::Gpu&, const Plan<double>&, montecarlo::Workload,
                              montecarlo::BatchSums&, Recording<double>);

}  // namespace gridstride::finance::rates
