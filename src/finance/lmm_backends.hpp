#pragma once

#include <cstdint>

#include "finance/lmm_plan.hpp"
#include "finance/lmm_simd.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// For simulate().
template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums, Recording<Real> samples);

}  // namespace gridstride::finance
