/// The scale and currency that a book states for its notionals.
#pragma once

#include <string>
#include <vector>

#include "io/text/columns.hpp"

namespace gridstride::io {

struct NotionalUnit {
  Unit scale = Unit::none;
  /// The codes of the currencies that are named, such as "EUR".
  std::vector<std::string> currencies;
};

/// Reads the notional's heading and the titles, as in "Notional ($m)" or "All amounts in USD millions". It
/// refuses a title whose scale could be that of the notionals or of something else.
NotionalUnit notional_unit(const Table& table, const Column& notional);

}  // namespace gridstride::io
