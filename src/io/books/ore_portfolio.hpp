#pragma once

#include "gridstride/files.hpp"
#include "io/jobs/toml_table.hpp"

namespace gridstride::io {

/// If the job's `trades` names an XML file, this adds the trades of that ORE portfolio to the book, and
/// returns how many. All that it cannot price are refused together, unless they are just unsupported and the
/// job skips those.
std::optional<std::size_t> read_ore_portfolio(const TomlTable& top, PriceJob& job);

}  // namespace gridstride::io
