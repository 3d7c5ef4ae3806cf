/// Fits the skew and the volatility of variance to the shapes of the quoted smiles. Each smile is taken
/// relative to its own quote at the money, so this fit comes before that of the surface, and does not depend
/// on it.
#pragma once

#include "finance/marks/market_tape.hpp"

namespace gridstride::finance::rates {

/// Gives a calibration the times of its skew and of its volatility of variance, with values to start from. It
/// gets neither if it is not to have it. Without smile quotes its skew is as slight as the model allows.
void lay_out_smile(Calibration& fit, double accrual, bool fit_skew, bool stochastic_variance);

/// Returns the fitted skews and then the volatilities of variance, with their derivatives by the market's
/// inputs. It starts from those that the model's calibration has. Throws RunError if the fit does not
/// converge.
Actives fit_smile(MarketTape& market, const LiborMarketModel& model, const Calibration& fit, int threads);

}  // namespace gridstride::finance::rates
