#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "finance/market/schedule.hpp"

namespace gridstride::io {

/// What the terms of a book are read against. A market of rates has no shares.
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
  finance::Roll roll = finance::Roll::following;

  /// Returns the share of that name, or else the only one that has it in another letter case, or else null.
  [[nodiscard]] const Share* find_share(std::string_view name) const;
};

}  // namespace gridstride::io
