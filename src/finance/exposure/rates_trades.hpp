/// Expands a rates book for exposure, which values every trade in the model.
#pragma once

#include "finance/exposure/rates_payments.hpp"
#include "finance/rates/book/warnings.hpp"

namespace gridstride::finance::exposure {

struct RatesBook {
  /// Throws InputError naming the trade. `places` is as in BookOptions.
  RatesBook(const LiborMarketModel& given, std::span<const Trade> book, std::span<const std::string> places,
            int threads);

  /// Each list has an entry for each trade, which is empty in one of the two.
  std::vector<RatesTrade> trades;
  std::vector<rates::Position> scripts;
  /// This is the last time that any trade needs.
  double horizon = 0;
  rates::SuspectInput suspect;
  std::vector<std::string> warnings;
};

}  // namespace gridstride::finance::exposure
