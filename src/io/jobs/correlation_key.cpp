#include "io/jobs/correlation_key.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::io {
namespace {

/// A pair may be given either way round, and an asset need not be given with itself.
std::vector<double> named_correlations(const TomlTable& rows, std::span<const Asset> assets) {
  std::vector<std::string_view> names;
  for (const Asset& asset : assets) names.emplace_back(asset.name);
  rows.allow(names);
  std::vector<double> matrix;
  for (const std::string_view first : names) {
    rows.table(first).allow(names);
    for (const std::string_view second : names) {
      std::optional<double> entry = rows.table(first).number(second);
      if (!entry) entry = rows.table(second).number(first);
      require(entry || first == second, "{}: correlation lacks that of '{}' and '{}'", rows.place(), first,
              second);
      matrix.push_back(entry.value_or(1));
    }
  }
  return matrix;
}

std::vector<double> listed_correlations(const TomlTable& table, std::size_t count) {
  const std::vector rows = table.rows("correlation");
  require(
      rows.size() == count && std::ranges::all_of(rows, [&](const auto& row) { return row.size() == count; }),
      "{0}: correlation must be one number, or {1} rows of {1} numbers, since there are {1} assets",
      table.place("correlation"), count);
  std::vector<double> matrix;
  for (const std::vector<double>& row : rows) matrix.insert(matrix.end(), row.begin(), row.end());
  return matrix;
}

}  // namespace

std::vector<double> read_correlation(const TomlTable& table, std::span<const Asset> assets) {
  if (!table.is_table("correlation") && !table.is_list("correlation")) return table.numbers("correlation");
  std::vector matrix = table.is_table("correlation") ? named_correlations(table.table("correlation"), assets)
                                                     : listed_correlations(table, assets.size());
  // A matrix that a program worked out has ones only to rounding.
  for (double& entry : matrix) {
    if (std::abs(std::abs(entry) - 1) < 1e-12) entry = std::round(entry);
  }
  return matrix;
}

}  // namespace gridstride::io
