#pragma once

#include <span>
#include <string>
#include <vector>

#include "finance/equity/contract.hpp"
#include "finance/pricing/book_value.hpp"

namespace gridstride::finance::equity {

/// Adds what is legal but probably a slip, and where the errors of `result` say less than they seem to.
void warn_of_suspect_input(const EquityModel& model, std::span<const Contract> contracts,
                           double steps_per_year, BookValue& result);

}  // namespace gridstride::finance::equity
