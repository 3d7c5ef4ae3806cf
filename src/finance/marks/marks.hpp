/// Values plain swaptions and caplets by the market's quotes, as a desk marks them.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "finance/marks/caplet_surface.hpp"
#include "finance/marks/rate_option.hpp"
#include "finance/marks/swaption_cube.hpp"

namespace gridstride::finance {

class Marks {
 public:
  /// It keeps references to both. A model without a calibration has no quotes.
  Marks(MarketTape& market, const LiborMarketModel& model);

  /// Whether it can value the option. One that is decided today needs no quotes.
  [[nodiscard]] bool can_value(const RateOption& option) const;
  /// Returns the price of each option, without its weight.
  Actives prices(std::span<const RateOption> options);

 private:
  Active by_cube(SwaptionCube& cube, const RateOption& option, const PlainTerms& terms, const Active& swap);

  MarketTape& market_;
  std::optional<SwaptionCube> cube_;
  Calendar of_cube_;
  std::map<Index, CapletSurface> caplets_;
  /// The model's, if it gives the skew.
  std::optional<double> displacement_;
};

/// Returns the annuity by which a swaption settled at the par yield pays, over the annuity of its swap. The
/// market values it as that multiple of a physical swaption.
Active par_yield_factor(MarketTape& market, const RateOption& option);

}  // namespace gridstride::finance
