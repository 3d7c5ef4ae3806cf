#include "finance/rates/kernel/rates_gpu.cuh"

namespace gridstride::finance::rates {

template void simulate_on_gpu(runtime::Gpu&, const Plan<float>&, montecarlo::Workload, montecarlo::BatchSums&,
                              Recording<float>);

}  // namespace gridstride::finance::rates
