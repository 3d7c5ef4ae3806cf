#pragma once

#include <string>
#include <vector>

#include "gridstride/rates.hpp"

namespace gridstride::finance {

/// A LiborMarketModel that has passed validation, with every list at full length.
struct Model {
  /// Throws InputError naming the key.
  explicit Model(const LiborMarketModel& given);

  /// Of forward `period` while the clock runs from times[step] to times[step + 1]; zero once it has fixed.
  [[nodiscard]] double volatility(int step, int period) const {
    return period > step && period < periods ? volatility_by_slot[period - step - 1] : 0;
  }

  int periods;
  int factors;
  double displacement;
  double correlation_decay;
  std::vector<double> accruals;
  /// T_0 = 0 to T_periods.
  std::vector<double> times;
  std::vector<double> forwards;
  std::vector<double> volatility_by_slot;
};

/// A trade on the periods from `first` up to `last`, not including it.
struct GridTrade {
  TradeType type;
  /// 1 if it gains as rates rise, else -1.
  double direction;
  int first;
  int last;
  double strike;
  double notional;
};

/// Throws InputError naming the trade if it is malformed or off the model's grid.
GridTrade place_on_grid(const Model& model, const Trade& trade);

/// Legal input that is probably a slip, such as a rate given in percent.
std::vector<std::string> suspicious_input(const LiborMarketModel& given, const Model& model,
                                          std::span<const Trade> book);

}  // namespace gridstride::finance
