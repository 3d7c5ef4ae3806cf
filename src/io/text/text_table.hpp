#pragma once

#include <array>
#include <string>
#include <vector>

#include "gridstride/simulation.hpp"

namespace gridstride::io {

using Rows = std::vector<std::vector<std::string>>;

/// Returns lines of cells, with the first column set to the left and the others to the right.
std::string aligned(const Rows& rows);

/// Puts commas between the thousands of a number in fixed notation.
std::string grouped(std::string number);

/// Returns the value and its error, grouped, and both rounded to the error's second significant digit.
std::array<std::string, 2> rounded(const Estimate& estimate);
/// Appends those two texts to a row.
void add_cells(std::vector<std::string>& row, const Estimate& estimate);

}  // namespace gridstride::io
