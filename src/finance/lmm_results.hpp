#pragma once

#include <span>

#include "finance/lmm_plan.hpp"
#include "gridstride/rates.hpp"
#include "parallel/batch_sums.hpp"

namespace gridstride::finance {

/// Turns a simulation's raw sums into the prices and Greeks that `simulation` asked for.
PriceResult estimate_results(const LiborMarketModel& given, const Model& model, std::span<const Trade> book,
                             const Simulation& simulation, const OutputLayout& layout,
                             const parallel::BatchSums& sums);

}  // namespace gridstride::finance
