/// The US Treasury's daily par yield curve rates.
#pragma once

#include <optional>

#include "gridstride/curve.hpp"
#include "io/text/csv.hpp"

namespace gridstride::io {

bool is_treasury_header(const Row& row, const FileLayout& layout);

/// Bootstraps the row of `date`, or else the newest.
Curve treasury_curve(const Table& table, std::optional<Date> date);

}  // namespace gridstride::io
