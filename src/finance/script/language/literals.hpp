/// Reads the numbers, strings, dates and tenors that a script spells out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gridstride/curve.hpp"

namespace gridstride::finance::script::language {

/// These two take the text of a token, and refuse the forms that the language leaves out.
double number_literal(std::string_view token);
std::string string_literal(std::string_view token);

/// Reads a date such as 2027-06-01, and refuses one of that form that the calendar lacks.
std::optional<Date> date_literal(std::string_view text);

/// Reads a tenor such as 10Y or 18M, in years.
std::optional<double> tenor_literal(std::string_view text);

}  // namespace gridstride::finance::script::language
