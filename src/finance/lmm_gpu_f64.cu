#include "finance/lmm_gpu.cuh"

namespace gridstride::finance {

template void simulate_on_gpu(runtime::Gpu&, const Plan<double>&, std::int64_t, const ProgressCallback&,
                              parallel::BatchSums&, Recording<double>);

}  // namespace gridstride::finance
