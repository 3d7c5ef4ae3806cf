#include "finance/lmm_gpu.cuh"

namespace gridstride::finance {

template void simulate_on_gpu(runtime::Gpu&, const Plan<float>&, std::int64_t, const ProgressCallback&,
                              parallel::BatchSums&, Recording<float>);

}  // namespace gridstride::finance
