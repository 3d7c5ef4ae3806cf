#include "io/text/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gridstride::io {

std::string aligned(const Rows& rows) {
  constexpr std::size_t max_width = 60;  // one long name must not push every line out
  const auto characters = [](const std::string& cell) -> std::size_t {
    return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
  };
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k)
      widths[k] = std::max(widths[k], std::min(characters(row[k]), max_width));
  }
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (std::size_t k = 1; k < row.size(); ++k) text += fmt::format("  {:>{}}", row[k], widths[k]);
    text += '\n';
  }
  return text;
}

std::string grouped(std::string number) {
  const std::size_t first = number.find_first_not_of('-');
  for (std::size_t end = std::min(number.find('.'), number.size()); end > first + 3; end -= 3)
    number.insert(end - 3, 1, ',');
  return number;
}

std::array<std::string, 2> rounded(const Estimate& estimate) {
  const double error = estimate.error.value_or(0);
  const std::string no_error = estimate.error ? "0" : "n/a";
  if (estimate.value == 0 && error == 0) return {"0", no_error};
  // With no noise to set the scale, show eight significant digits.
  const double resolution = std::max(error, 1e-6 * std::abs(estimate.value));
  const int decimals = std::max(1 - static_cast<int>(std::floor(std::log10(resolution))), 0);
  const bool fixed = decimals <= 12 && resolution < 1e12;
  const auto show = [&](double x, int digits) {
    return fixed ? grouped(fmt::format("{:.{}f}", x, decimals)) : fmt::format("{:.{}e}", x, digits);
  };
  return {show(estimate.value, 4), error > 0 ? show(error, 1) : no_error};
}

void add_cells(std::vector<std::string>& row, const Estimate& estimate) {
  for (const std::string& cell : rounded(estimate)) row.push_back(cell);
}

}  // namespace gridstride::io
