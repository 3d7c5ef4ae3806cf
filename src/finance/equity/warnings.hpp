#pragma once

#include <span>

#include "finance/equity/contract.hpp"
#include "finance/pricing/book_value.hpp"

namespace gridstride::finance::equity {

/// Adds warnings of input that is legal but probably not what was meant, or that is beyond the methods.
void warn_of_suspect_input(const EquityModel& model, std::span<const Contract> contracts, BookValue& result);

/// Adds a warning if the grids' own errors, which more paths cannot lower, are above a target error.
void warn_if_grids_miss(double target_error, BookValue& result);

/// Adds a warning for the estimates that are many errors from their own closed forms.
void warn_of_misses(BookValue& result);

}  // namespace gridstride::finance::equity
