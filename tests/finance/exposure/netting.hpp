/// Netting sets for tests.
#pragma once

#include <numeric>

#include "../script/scripted.hpp"
#include "gridstride/exposure.hpp"
#include "support/estimates.hpp"

namespace gridstride::testing {

/// Returns the settings for one set of a book's first `trades`, whose counterparty has a hazard rate of 2%.
inline ExposureSettings one_set(std::size_t trades, std::vector<double> dates,
                                std::optional<Collateral> collateral = {}) {
  NettingSet set{"bank", std::vector<std::size_t>(trades), {.hazard_rate = 0.02}, collateral};
  std::iota(set.trades.begin(), set.trades.end(), 0);
  return {.netting_sets = {set}, .dates = std::move(dates)};
}

/// Returns the CVA of one_set(), given its expected exposure at each date.
inline double cva_from(const std::vector<double>& dates, const std::function<double(double)>& epe) {
  double cva = 0;
  for (double before = 0; const double date : dates)
    cva += 0.6 * epe(date) * (std::exp(-0.02 * std::exchange(before, date)) - std::exp(-0.02 * date));
  return cva;
}

inline Simulation on_paths(std::int64_t paths, Greeks greeks = Greeks::none) {
  return {.paths = paths, .greeks = greeks};
}

}  // namespace gridstride::testing
