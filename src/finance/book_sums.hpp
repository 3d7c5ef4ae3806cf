#pragma once

#include <span>

#include "parallel/batch_sums.hpp"

namespace gridstride::finance {

/// The prices of the whole, and then of each trade, where output t of `units` is trade t at unit notional.
template <class Trade>
parallel::BatchSums at_notionals(std::span<const Trade> part, const parallel::BatchSums& units) {
  return units.mapped(1 + std::ssize(part), [&](std::span<const double> raw, std::span<double> prices) {
    for (std::size_t t = 0; t < part.size(); ++t) {
      prices[1 + t] = part[t].notional * raw[t];
      prices[0] += prices[1 + t];
    }
  });
}

}  // namespace gridstride::finance
