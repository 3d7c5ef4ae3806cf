/// Fits the exercise rules of Bermudan swaptions by Longstaff and Schwartz's (2001) method, all on the same
/// paths.
#pragma once

#include "finance/exposure/rates_holding.hpp"

namespace gridstride::finance::exposure {

/// The holdings are among the portfolio's.
void train_bermudans(const runtime::Resources& resources, const Portfolio& portfolio,
                     std::span<RatesHolding* const> holdings, const Simulation& simulation,
                     const TrainingWatch& watch);

}  // namespace gridstride::finance::exposure
