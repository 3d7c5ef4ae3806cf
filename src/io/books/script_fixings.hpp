/// The past prices and rates that a scripted trade brings with it.
#pragma once

#include "gridstride/script.hpp"
#include "io/books/book_market.hpp"
#include "io/books/trade_fields.hpp"

namespace gridstride::io {

/// Reads `fixings`, where each has a date or negative years, and may have a name. They may be in tables by
/// either, in records, in rows, or in a text such as "A=2026-01-15=98.5|B=2026-01-15=41".
std::vector<ScriptFixing> read_script_fixings(const TradeFields& fields, const BookMarket& market);

}  // namespace gridstride::io
