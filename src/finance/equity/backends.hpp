#pragma once

#include <cstdint>

#include "finance/equity/equity_simd.hpp"
#include "finance/equity/plan.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance::equity {

/// For simulate().
template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, std::int64_t paths,
                     const ProgressCallback& progress, parallel::BatchSums& sums, Recording<Real> samples);

}  // namespace gridstride::finance::equity
