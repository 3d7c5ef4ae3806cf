/// Past prices of shares: a column for each share, a row for each share and day, or one share's download.
#pragma once

#include <span>

#include "io/books/book_market.hpp"
#include "io/files/source.hpp"

namespace gridstride::io {

/// Adds to each share the closes that the file has for it. Refuses a file that has none for any.
void read_closes(const Source& source, std::span<BookMarket::Share> shares);

}  // namespace gridstride::io
