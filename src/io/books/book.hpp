#pragma once

#include "gridstride/files.hpp"
#include "io/section.hpp"

namespace gridstride::io {

/// Each fills the job's book, checking every trade against the job's model while its line is known.
void read_book(const Section& top, PriceJob& job);
void read_book(const Section& top, EquityJob& job);

}  // namespace gridstride::io
