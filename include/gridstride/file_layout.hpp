#pragma once

#include <map>
#include <string>
#include <vector>

namespace gridstride {

/// Hints on how to read a market file or a book, so that the file need not be edited. They come from a job's
/// [layout] table (docs/reference/files.md).
struct FileLayout {
  /// Maps the name of a field to the heading of the column that holds it, such as {"rate", "Mid"}.
  std::map<std::string, std::string> columns{};
  /// The headings of columns to leave out.
  std::vector<std::string> ignore{};
  /// The unit of rates that are written without one: "%", "bp", "decimal", or for volatilities "bp/day".
  std::string unit{};
  /// The order of day and month in dates: "day-first" or "month-first".
  std::string dates{};
};

}  // namespace gridstride
