#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "finance/market/schedule.hpp"

namespace gridstride::io {

/// What the terms of an equity book are read against.
struct BookMarket {
  struct Share {
    std::string name;
    double spot = 0;
    /// Its past prices, if the job has a file of them.
    std::map<Date, double> closes{};
  };
  std::vector<Share> shares;
  /// Whether the one share is described in [model]. Its options then name no underlying.
  bool in_model = false;
  std::optional<Date> date{};
  /// It is for the trades that give none of their own.
  std::optional<finance::BusinessDays> calendar{};
};

}  // namespace gridstride::io
