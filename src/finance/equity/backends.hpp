#pragma once

#include <cstdint>

#include "finance/equity/plan.hpp"
#include "parallel/batch_sums.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance::equity {

/// Each takes `sums` on to the plan's first `paths` paths, or fewer if `progress` says to stop.
/// A plan for training fills `samples` instead, in the back end's own memory.
template <class Real>
void simulate(const runtime::Resources& resources, const Plan<Real>& plan, std::int64_t paths,
              const ProgressCallback& progress, parallel::BatchSums& sums, Real* samples = nullptr);
template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums, Real* samples);

}  // namespace gridstride::finance::equity
