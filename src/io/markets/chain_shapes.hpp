/// Turns the other shapes of an option chain into tables with a row for each option.
#pragma once

#include <array>
#include <optional>

#include "io/text/csv.hpp"

namespace gridstride::io {

/// Whether a row heads a matrix of volatilities, with strikes or expiries across the top.
bool is_surface_matrix_header(const Row& row);
/// Returns a table with the columns expiry, strike and volatility, and a row for each cell.
Table unfolded_surface_matrix(const Table& matrix);

/// If calls and puts stand side by side, it returns the table of the calls and that of the puts. Each has the
/// columns that they share, and its own without the side in their headings.
std::optional<std::array<Table, 2>> calls_and_puts(const Table& table);

}  // namespace gridstride::io
