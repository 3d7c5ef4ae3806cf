/// The conventions of each floating rate, as data.
#pragma once

#include <array>
#include <string_view>

#include "finance/market/holidays.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::finance {

struct IndexConventions {
  Index index;
  std::string_view name;
  std::string_view currency;
  /// The term of the rate, which is 0 for an overnight one.
  int months;
  /// Periods start, end and are paid on business days of this calendar.
  Holidays schedule_holidays;
  /// The index has a rate for each business day of this one. On other days the last rate goes on accruing.
  Holidays fixing_holidays;
  /// In business days: from a trade to the start of its swap, and from the end of a period to its payment.
  int spot_lag;
  int payment_lag;
  DayCount day_count;
  /// The yearly fixed leg of a quoted swap accrues by this one.
  DayCount fixed_day_count;

  [[nodiscard]] constexpr bool is_overnight() const { return months == 0; }
};

/// These are in the order of Index. The first of a currency is the one that usually discounts.
inline constexpr auto all_indices = [] {
  using enum DayCount;
  using enum Holidays;
  return std::to_array<IndexConventions>({
      {Index::sofr, "SOFR", "USD", 0, us_government_securities, sofr_publication, 2, 2, act_360, act_360},
      {Index::estr, "ESTR", "EUR", 0, target, target, 2, 1, act_360, act_360},
      {Index::sonia, "SONIA", "GBP", 0, london, london, 0, 0, act_365, act_365},
      {Index::tona, "TONA", "JPY", 0, tokyo, tokyo, 2, 2, act_365, act_365},
      {Index::saron, "SARON", "CHF", 0, zurich, zurich, 2, 2, act_360, act_360},
      {Index::fed_funds, "FEDFUNDS", "USD", 0, federal_reserve, federal_reserve, 2, 2, act_360, act_360},
      {Index::euribor_3m, "EURIBOR3M", "EUR", 3, target, target, 2, 0, act_360, thirty_360},
      {Index::euribor_6m, "EURIBOR6M", "EUR", 6, target, target, 2, 0, act_360, thirty_360},
  });
}();

inline const IndexConventions& conventions_of(Index index) {
  return all_indices.at(static_cast<std::size_t>(index));
}

/// Returns the index on the other leg of a Euribor's basis swaps.
inline Index other_euribor(Index index) {
  return index == Index::euribor_3m ? Index::euribor_6m : Index::euribor_3m;
}

}  // namespace gridstride::finance
