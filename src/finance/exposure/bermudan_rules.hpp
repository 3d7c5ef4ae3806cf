/// Fits the exercise rules of Bermudan swaptions, all on the same paths, by the backward regression of
/// prospect_fit.hpp.
///
/// An exposure depends on where the boundary of exercise lies, as a price does not. Regressing what each path
/// finally gets would leave that too noisy.
#pragma once

#include "finance/exposure/rates_holding.hpp"

namespace gridstride::finance::exposure {

/// The holdings are among the portfolio's.
void train_bermudans(const runtime::Resources& resources, const Portfolio& portfolio,
                     std::span<RatesHolding* const> holdings, const Simulation& simulation,
                     const TrainingWatch& watch);

}  // namespace gridstride::finance::exposure
