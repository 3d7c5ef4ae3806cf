/// Linear products as cash flows: what the bootstrap, the calibration and dated trades all value.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "finance/calendar.hpp"
#include "gridstride/curve.hpp"

namespace gridstride::finance {

/// Worth `amount` D(time) D(lag_end) / D(lag_start). The ratio carries the delay of a floating payment.
struct Flow {
  double amount;
  double time;
  double lag_start = 0;
  double lag_end = 0;
};
using Flows = std::vector<Flow>;

double present_value(const Curve& curve, const Flows& flows);
/// Adds the derivative of present_value() by each of the curve's quotes.
void add_gradient(const Curve& curve, const Flows& flows, std::span<double> gradient);

/// What one unit grew to at the index's past rates. Throws InputError if one of them is missing.
double compounded(const Calendar& calendar, const std::map<Date, double>& fixings, Date start, Date end);
/// The first day without a fixing, of those that compounding from `start` to today needs.
std::optional<Date> first_missing_fixing(const Calendar& calendar, const std::map<Date, double>& fixings,
                                         Date start);

struct SwapLegs {
  Flows floating;
  /// The fixed leg at a rate of one.
  Flows annuity;

  [[nodiscard]] double par_rate(const Curve& curve) const;
  /// The flows of the side that pays `rate`, times `direction`.
  [[nodiscard]] Flows payer(double rate, double direction = 1) const;
};

/// The payments still to come of the compounded index over the periods between `floating_dates`, and of a
/// fixed rate over those between `fixed_dates`. Throws InputError if a period has begun and a fixing is
/// missing.
SwapLegs swap_legs(const Calendar& calendar, std::span<const Date> floating_dates,
                   std::span<const Date> fixed_dates, DayCount day_count = DayCount::act_360,
                   const std::map<Date, double>& fixings = {});

/// The index's quoted swap, agreed on `date`.
SwapLegs quoted_swap(const Calendar& calendar, Date date, double tenor);

/// Flows as amounts at the points of a grid, from point `first` on; there are at least two.
struct GridFlows {
  int first;
  std::vector<double> amounts;

  [[nodiscard]] int last() const { return first + static_cast<int>(amounts.size()) - 1; }
};

/// Shares each flow between the points on either side, which keeps its amount and its duration. Lags are left
/// out.
GridFlows spread_on_grid(std::span<const double> times, const Flows& flows);

}  // namespace gridstride::finance
