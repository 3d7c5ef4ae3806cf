#pragma once

#include <array>
#include <string>
#include <vector>

#include "gridstride/simulation.hpp"

namespace gridstride::io {

using Rows = std::vector<std::vector<std::string>>;

/// Lines of cells, with the first column set to the left and the others to the right.
std::string aligned(const Rows& rows);

/// The value and its error, both rounded to the error's second significant digit.
std::array<std::string, 2> rounded(const Estimate& estimate);
/// Appends those two.
void add_cells(std::vector<std::string>& row, const Estimate& estimate);

}  // namespace gridstride::io
