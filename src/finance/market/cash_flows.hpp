/// Represents linear products as cash flows, which the bootstrap, the calibration and dated trades all value.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "finance/market/calendar.hpp"
#include "gridstride/curve.hpp"

namespace gridstride::finance {

/// A cash flow worth `amount` D(time) D(lag_end) / D(lag_start), where D is the discount factor. The ratio
/// accounts for the delay between the end of a floating period and its payment.
struct CashFlow {
  double amount;
  double time;
  double lag_start = 0;
  double lag_end = 0;
};
using CashFlows = std::vector<CashFlow>;

double present_value(const Curve& curve, const CashFlows& flows);
/// Adds the derivative of present_value() by each of the curve's quotes.
void add_gradient(const Curve& curve, const CashFlows& flows, std::span<double> gradient);

/// Returns what 1 grew to from `start` to `end` at the index's fixings. Throws InputError if one is missing.
double compounded(const Calendar& calendar, const std::map<Date, double>& fixings, Date start, Date end);
/// Returns the first day whose fixing is needed to compound from `start` to today and is missing, if any.
std::optional<Date> first_missing_fixing(const Calendar& calendar, const std::map<Date, double>& fixings,
                                         Date start);

struct SwapLegs {
  CashFlows floating;
  /// The fixed leg at a rate of one.
  CashFlows annuity;

  [[nodiscard]] double par_rate(const Curve& curve) const;
  /// Returns the cash flows of the side that pays the fixed `rate`, multiplied by `direction`.
  [[nodiscard]] CashFlows payer(double rate, double direction = 1) const;
};

/// Returns a swap's remaining payments: the compounded index over the periods between `floating_dates`, and a
/// fixed rate over those between `fixed_dates`. Throws InputError if a period that has begun lacks a fixing.
SwapLegs swap_legs(const Calendar& calendar, std::span<const Date> floating_dates,
                   std::span<const Date> fixed_dates, DayCount day_count = DayCount::act_360,
                   const std::map<Date, double>& fixings = {});

/// Returns the legs of the index's standard spot-starting swap, as traded on `date`.
SwapLegs quoted_swap(const Calendar& calendar, Date date, double tenor);

/// Cash flows as amounts at consecutive grid points, starting at point `first`. There are at least two.
struct GridCashFlows {
  int first;
  std::vector<double> amounts;

  [[nodiscard]] int last() const { return first + static_cast<int>(amounts.size()) - 1; }
};

/// Splits each cash flow between the grid points around it, keeping its amount and duration but not its lag.
GridCashFlows spread_on_grid(std::span<const double> times, const CashFlows& flows);

}  // namespace gridstride::finance
