/// An equity option's expiry, start and dates of observation, from dates, tenors, years and frequencies.
#pragma once

#include "io/books/book_market.hpp"
#include "io/books/trade_fields.hpp"

namespace gridstride::io {

/// A time in years from today, which is negative in the past, and its date if it has one.
struct Moment {
  double time = 0;
  std::optional<Date> date{};

  /// Returns the date, or else the years, for a message.
  [[nodiscard]] std::string text() const;
};

/// Reads a date, a tenor or years, with no calendar. A date needs `today`.
Moment read_moment(std::string_view key, std::string_view text, std::optional<Date> today,
                   const DateReader& dates = DateReader());

/// Reads one calendar's name, or several with plus signs between them. "none" gives nothing.
std::optional<finance::BusinessDays> parse_calendar(std::string_view key, std::string_view names);

struct OptionDates {
  Moment expiry;
  /// It is today if the trade gives none.
  Moment start;
  /// The dates of a `schedule` or a `frequency`, in order, past ones too.
  std::vector<Moment> observed{};
};

/// An option that `is_observed` may have a schedule or a frequency.
OptionDates read_option_dates(const TradeFields& fields, const BookMarket& market, bool is_observed,
                              GroupedWarnings& warnings);

/// Lays out dates from `first` to `last`, both included, by a `frequency` and any `calendar` and `roll`. With
/// no `first`, they step back from `last` and are all after today.
std::vector<Moment> read_regular_dates(const TradeFields& fields, const BookMarket& market,
                                       GroupedWarnings& warnings);

}  // namespace gridstride::io
