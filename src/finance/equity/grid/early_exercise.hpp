/// Prices Bermudan and American calls and puts by finite differences, under Black-Scholes and Heston.
#pragma once

#include <span>
#include <vector>

#include "finance/equity/contract.hpp"
#include "finance/exercise/training_watch.hpp"

namespace gridstride::finance::equity {

struct GridValue {
  /// These are discounted and for each unit of Contract::notional, as Contract::known is. Those that were not
  /// asked for are 0.
  Sensitivities sensitivities;
  /// A cautious estimate of the grid's own error in the price, in the same units.
  double uncertainty;
};

/// Values contracts that all have early exercise, under a model that has some volatility. An American may be
/// exercised today, at each multiple of 1 / `steps_per_year` and at expiry, or at every instant if that is 0.
///
/// A contract's bits depend neither on `threads` nor on the other contracts, and its price not on `greeks`.
/// Only the calling thread calls `watch`.
std::vector<GridValue> value_early_exercise(const EquityModel& model, std::span<const Contract> contracts,
                                            double steps_per_year, Greeks greeks, int threads,
                                            const TrainingWatch& watch);

}  // namespace gridstride::finance::equity
