/// Lays out the legs and the exercise dates of a trade on a curve with an index.
#pragma once

#include <algorithm>

#include "core/grouped_warnings.hpp"
#include "finance/market/legs.hpp"
#include "finance/rates/position.hpp"

namespace gridstride::finance::rates {

class DatedLegs {
 public:
  /// Throws InputError if the trade's terms are malformed, or do not suit its type. It warns if a date is
  /// moved.
  DatedLegs(const Calendar& discounting, const Trade& trade, GroupedWarnings& warnings);

  /// Calls `visit(period, start)` for each period of a leg that an exercise leads into, or with none for all.
  /// Where the legs follow conventions, all start with the next fixed period. Otherwise each starts with its
  /// own next period.
  template <class Visit>
  void each_period(const Leg& leg, std::optional<Date> exercise, const Visit& visit) const {
    const bool together = exercise && by_convention_;
    const Date from =
        together ? *std::ranges::lower_bound(legs[0].dates, *exercise) : exercise.value_or(Date{});
    for (std::size_t k = 0; k < leg.payments.size(); ++k) {
      if (!exercise || leg.dates[k] >= from) {
        visit(k, leg.dates[k]);
      } else if (together && leg.dates[k + 1] > from) {
        visit(k, from);
      }
    }
  }

  /// Returns the terms of the swap that an exercise leads into, if it is one such as the market quotes.
  [[nodiscard]] std::optional<PlainTerms> plain_terms(Date exercise) const;

  /// Their notionals are in units of `notional`, and at most 1 in size. A cap, floor or collar has one
  /// floating leg, which is received. The fixed leg of a swap struck at the money has no rates yet.
  std::vector<Leg> legs;
  double notional;
  /// These are in order, and include those that have passed.
  std::vector<Date> exercise_dates;

 private:
  Calendar calendar_;
  bool by_convention_;
};

}  // namespace gridstride::finance::rates
