#pragma once

#include "gridstride/files.hpp"
#include "io/books/book_market.hpp"
#include "io/jobs/toml_table.hpp"

namespace gridstride::io {

/// Counts years as a Treasury curve does, in months over twelve.
double years_in_months(Date date, Date today);
/// It is empty if there is no curve.
std::string_view currency_of(const std::optional<Curve>& curve);

/// Each fills the job's book, and notes each trade's line for the checks that pricing makes.
void read_book(const TomlTable& top, PriceJob& job);
void read_book(const TomlTable& top, const BookMarket& market, EquityJob& job);

}  // namespace gridstride::io
