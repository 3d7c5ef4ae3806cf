#pragma once

#include "finance/pricing/book_value.hpp"

namespace gridstride::finance {

/// Returns the Greeks one by one, as the public results have them.
inline std::vector<MarketGreek> listed(const GreekLists& lists) {
  std::vector<MarketGreek> greeks;
  for (const GreekList& list : lists) {
    for (std::size_t k = 0; k < list.values.size(); ++k)
      greeks.push_back(
          {std::string(list.name), list.asset, list.labels ? list.labels->at(k) : "", list.values[k]});
  }
  return greeks;
}

}  // namespace gridstride::finance
