#pragma once

#include "gridstride/files.hpp"
#include "io/books/book_market.hpp"
#include "io/jobs/toml_table.hpp"

namespace gridstride::io {

/// Each fills the job's book, and notes each trade's line for the checks that pricing makes.
void read_book(const TomlTable& top, PriceJob& job);
void read_book(const TomlTable& top, const BookMarket& market, EquityJob& job);

}  // namespace gridstride::io
