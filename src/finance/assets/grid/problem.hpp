/// States an option with early exercise in the coordinates that its grid uses.
#pragma once

#include <vector>

#include "finance/assets/grid/early_exercise.hpp"
#include "finance/assets/market.hpp"
#include "finance/equity/grid/unit_put.hpp"

namespace gridstride::finance::assets::grid {

/// Times that differ by less than this are the same, as they are for Carry.
inline constexpr double same_time = 1e-9;

/// The asset's price is growth(t) max(Y + offset, 0). The state Y is a martingale that starts at the pure
/// spot, and the offset changes at each cash dividend. The value in today's money then obeys an equation
/// without drift or discounting, and nodes that are fixed in Y need no interpolation at a dividend.
///
/// This keeps references to its arguments.
class Problem {
 public:
  Problem(const EquityMarket& market, const Asset& asset, const EarlyOption& option);

  [[nodiscard]] bool is_american() const { return option.dates.empty(); }
  /// Returns the number of dividends at or before a time.
  [[nodiscard]] int paid_by(double time) const;
  /// Returns the escrow once so many dividends are paid, or with no escrow, less the sum of their drops.
  [[nodiscard]] double offset(int paid) const { return offsets_[paid]; }
  /// Returns the part of the price that the volatility is of.
  [[nodiscard]] double exposed(double state, int paid) const;

  /// Returns the slice of the local volatility that holds just after a time, or 0 if there is none.
  [[nodiscard]] int slice_after(double time) const;
  /// The log state is that of Y over the pure spot. Under Heston this is 1, and the variance multiplies it.
  [[nodiscard]] double volatility(int slice, double log_state) const;
  /// Turns a derivative by that volatility into derivatives by the parameters, and adds them.
  void add_vega(int slice, double log_state, double slope, std::vector<double>& by_parameter) const;
  [[nodiscard]] std::size_t parameter_count() const;
  /// Returns the root of the variance that a path which stayed at this log state would gather by a time.
  [[nodiscard]] double deviation(double time, double log_state = 0) const;

  /// Returns Heston's parameters as the variance axis of finance/equity/grid takes them.
  [[nodiscard]] equity::grid::UnitPut variance_axis(const HestonVariance& variance) const;

  const EquityMarket& market;
  const Asset& asset;
  const EarlyOption& option;
  Carry carry;
  /// Each is null unless the asset has those dynamics.
  const LocalVolatility* local;
  const HestonVariance* heston;

 private:
  std::vector<double> offsets_;
};

}  // namespace gridstride::finance::assets::grid
