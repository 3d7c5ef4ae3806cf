/// Turns the periods of fixed and floating legs into cash flows.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "finance/market/calendar.hpp"
#include "finance/market/cash_flows.hpp"

namespace gridstride::finance {

using Fixings = std::map<Date, double>;

/// Returns what 1 grew to from `start` to `end` at the index's fixings. Throws InputError if one is missing.
double compounded(const Calendar& calendar, const Fixings& fixings, Date start, Date end);
/// Returns the first day whose fixing is needed for a period from `start` and is missing, if any.
std::optional<Date> first_missing_fixing(const Calendar& calendar, const Fixings& fixings, Date start);

/// Returns a list's number for period k. A list of one number stands for that number throughout.
inline double in_period(const std::vector<double>& list, std::size_t k) {
  return list[list.size() == 1 ? 0 : k];
}

/// Returns a leg between these dates that is received on a notional of 1, with the index's conventions.
Leg standard_leg(const Calendar& calendar, std::vector<Date> dates, bool floating,
                 std::optional<int> payment_lag = {});
/// Returns how often the index's floating leg pays.
Frequency floating_frequency(Index index);

/// An index, with its number in a CurveSet and its past rates.
struct Projection {
  /// Returns the one that a curve has for an index. Throws InputError if it has none.
  static Projection of(const Curve& curve, Index index);

  Calendar calendar;
  int curve;
  const Fixings* fixings;

  /// Appends the cash flows of `amount` times the index's rate from `start` to `end`, paid at the time
  /// `paid`. Throws InputError if a fixing that it needs is missing.
  void add_rate(CashFlows& flows, double amount, Date start, Date end, int fixing_days, double paid) const;
  /// Returns the time up to which the rate of that period is in effect uncertain, which is 0 once it is
  /// known.
  [[nodiscard]] double option_time(Date start, Date end, int fixing_days) const;

  /// Returns the legs of the index's standard swap between two unadjusted dates.
  [[nodiscard]] SwapLegs swap(Date start, Date maturity) const;
  /// Returns those of the spot-starting swap that is traded on `date`.
  [[nodiscard]] SwapLegs quoted_swap(Date date, double tenor) const;
};

/// Appends the interest of a leg's period k from `start` on, as the holder receives it, unless it has been
/// paid. `projection` is that of the leg's index, or for a fixed leg any. With `unit_rate`, a rate of 1 takes
/// the place of the leg's own rate or index.
void add_coupon(CashFlows& flows, const Leg& leg, std::size_t k, Date start, const Projection& projection,
                bool unit_rate = false);
/// Returns what remains of a whole leg.
CashFlows leg_flows(const Leg& leg, const Projection& projection, bool unit_rate = false);

}  // namespace gridstride::finance
