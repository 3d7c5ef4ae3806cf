#pragma once

#include <map>
#include <string>
#include <vector>

namespace gridstride {

/// What a market file or a book does not say of itself, so that it can be read without being edited. It is a
/// job's [layout] table (docs/jobs.md).
struct FileLayout {
  /// The heading to read for a meaning, such as {"rate", "Mid"}.
  std::map<std::string, std::string> columns{};
  /// The headings of columns to leave out.
  std::vector<std::string> ignore{};
  /// Of rates that have none written with them: "%", "bp", "decimal", or for volatilities "bp/day".
  std::string unit{};
  /// "day-first" or "month-first".
  std::string dates{};
};

}  // namespace gridstride
