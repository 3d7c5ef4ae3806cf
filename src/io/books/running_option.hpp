/// Settles the part of an option's schedule that has gone by.
#pragma once

#include "io/books/underlying.hpp"

namespace gridstride::io {

/// Gives the option its dates to come. The past ones become an Asian's fixings, and say whether a barrier was
/// touched. The option must have its other terms.
void settle_past_dates(const TradeFields& fields, const BookMarket& market, const OptionDates& dates,
                       const OptionUnderlying& underlying, Option& option, GroupedWarnings& warnings);

}  // namespace gridstride::io
