#pragma once

#include <cstdint>

#include "finance/lmm_plan.hpp"
#include "parallel/batch_sums.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Each runs the plan's first `paths` paths into `sums`, or fewer if `progress` says to stop.
/// A plan for training also fills `samples`, in the back end's own memory.
template <class Real>
void simulate_on_cpu(const runtime::Resources& cpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums, Real* samples = nullptr);
template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums, Real* samples = nullptr);

}  // namespace gridstride::finance
