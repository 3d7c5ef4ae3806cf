#pragma once

#include "gridstride/equity_market.hpp"
#include "io/jobs/toml_table.hpp"

namespace gridstride::io {

/// Reads the table's `correlation` as EquityMarket holds it. It is one number, a list of rows in the assets'
/// order, or a table of rows by the assets' names.
std::vector<double> read_correlation(const TomlTable& table, std::span<const Asset> assets);

}  // namespace gridstride::io
