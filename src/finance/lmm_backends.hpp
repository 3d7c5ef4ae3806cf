#pragma once

#include <cstdint>
#include <span>

#include "finance/lmm_plan.hpp"
#include "parallel/batch_sums.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Each runs the plan's first `paths` paths into `sums`, or fewer if `progress` says to stop.
template <class Real>
void simulate_on_cpu(const runtime::Resources& cpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums);
template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums);

}  // namespace gridstride::finance
