/// exposure(), before its Greeks are turned into those of an ExposureResult. Reports are written from this.
#pragma once

#include "finance/pricing/book_value.hpp"
#include "gridstride/exposure.hpp"

namespace gridstride::finance::exposure {

struct ExposureValue {
  /// Its own list of Greeks is empty.
  ExposureResult result;
  /// These are the lists that a price in the same model has, but for the time decay.
  GreekLists greeks;
};

/// `places` is empty, or has each trade's file and line for messages.
ExposureValue simulate_exposure(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                                std::span<const std::string> places, const ExposureSettings& settings,
                                const Simulation& simulation);
ExposureValue simulate_exposure(Context& context, const EquityMarket& market, std::span<const Option> book,
                                std::span<const std::string> places, const ExposureSettings& settings,
                                const Simulation& simulation);

}  // namespace gridstride::finance::exposure
