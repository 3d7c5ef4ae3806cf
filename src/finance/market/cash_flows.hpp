/// Represents linear products as cash flows, which the bootstrap, the calibration and dated trades all value.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "finance/market/curve_set.hpp"

namespace gridstride::finance {

/// A cash flow worth `amount` D(paid) C(time) / C(until), where D is the discount curve and C is number
/// `curve` of a CurveSet. So it is what `amount` grows to at an index from `time` on. With the defaults it is
/// just `amount`, paid at `time`.
struct CashFlow {
  double amount;
  double time;
  double until = 0;
  double paid = 0;
  int curve = 0;

  [[nodiscard]] bool is_plain() const { return curve == 0 && until == paid; }

  [[nodiscard]] double value(const CurveSet& curves) const {
    double log = 0;
    each_discount([&](int of, double at, int sign) { log += sign * curves.log_discount(of, at); });
    return amount * std::exp(log);
  }
  /// Calls `visit(curve, time, sign)` for each discount factor that value() multiplies or divides by.
  template <class Visit>
  void each_discount(const Visit& visit) const {
    if (is_plain()) return visit(0, time, 1);
    if (time != until) {
      visit(curve, time, 1);
      visit(curve, until, -1);
    }
    visit(0, paid, 1);
  }
};
using CashFlows = std::vector<CashFlow>;

double present_value(const CurveSet& curves, const CashFlows& flows);
/// Adds the derivative of present_value() by each node of the curves.
void add_gradient(const CurveSet& curves, const CashFlows& flows, std::span<double> by_node);
/// Appends `more` to `flows`, each multiplied by `scale`.
void append(CashFlows& flows, const CashFlows& more, double scale);

struct SwapLegs {
  CashFlows floating;
  /// The fixed leg at a rate of one.
  CashFlows annuity;

  [[nodiscard]] double par_rate(const CurveSet& curves) const;
  /// Returns the cash flows of the side that pays the fixed `rate`, multiplied by `direction`.
  [[nodiscard]] CashFlows payer(double rate, double direction = 1) const;
};

/// Cash flows as amounts at consecutive grid points, starting at point `first`. There are at least two.
struct GridCashFlows {
  int first;
  std::vector<double> amounts;

  [[nodiscard]] int last() const { return first + static_cast<int>(amounts.size()) - 1; }
};

/// Splits each cash flow between the grid points around its `time`, which keeps its amount and duration. It
/// loses any delay to the payment, and any basis between its curve and the discount curve.
GridCashFlows spread_on_grid(std::span<const double> times, const CashFlows& flows);
/// Does the same over the grid points of `like`, which must span the cash flows.
GridCashFlows spread_on_grid(std::span<const double> times, const CashFlows& flows,
                             const GridCashFlows& like);

}  // namespace gridstride::finance
