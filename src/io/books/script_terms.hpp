/// The named constants of a scripted trade.
#pragma once

#include "gridstride/script.hpp"
#include "io/books/book_market.hpp"
#include "io/books/trade_fields.hpp"

namespace gridstride::io {

/// All the terms of a book may have this many values.
inline constexpr std::int64_t max_term_values = 20'000'000;

/// Reads `terms`: a table, or a text such as "coupon=4; dates=0.5|1.0". A table among them is a schedule,
/// which becomes a list. Any `defaults` fill in what they lack. `room` is how many more values the book may
/// hold, and this reduces it.
std::map<std::string, ScriptTerm> read_script_terms(const TradeFields& fields, const NestedValue* defaults,
                                                    const BookMarket& market, std::int64_t& room,
                                                    GroupedWarnings& warnings);

/// Returns a key's value from the trade's table, or from a text that is a table between braces. Any other
/// text stays a text.
NestedValue nested_field(const TradeFields& fields, std::string_view key);

}  // namespace gridstride::io
