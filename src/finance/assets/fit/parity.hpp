/// Finds an asset's forwards from the prices of its calls and puts.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gridstride/equity_calibration.hpp"

namespace gridstride::finance::assets {

/// The prices at one expiry and strike. It has at least one of the two.
struct StrikePrices {
  double expiry = 0;
  double strike = 0;
  std::optional<double> call{};
  std::optional<double> put{};
};

/// Returns the prices in order of expiry and strike. Throws InputError if an option has two prices.
std::vector<StrikePrices> pair_up(std::span<const OptionChain::Price> prices);

/// Put-call parity at one expiry: the call less the put is `discount` times the forward less the strike.
struct Parity {
  double expiry = 0;
  double forward = 0;
  /// This is the chain's own discount factor, or the market's if there are too few strikes to tell.
  double discount = 0;
  double discount_error = 0;
  /// This is the mean distance of the prices near the money from parity at the market's discount factor.
  double misfit = 0;
};

/// Returns the parity of each expiry that has a call and a put at some strike.
std::vector<Parity> find_parities(const EquityMarket& market, std::span<const StrikePrices> prices);

/// Returns the asset with the dividend curve that gives these forwards, or as it is if there are none.
/// Throws InputError if they are too far from its spot.
Asset with_forwards(const EquityMarket& market, Asset asset, std::span<const Parity> parities);

/// Warns if the chain's own discount factors are so far from the market's that the volatilities suffer.
void warn_of_discounts(const EquityMarket& market, std::span<const Parity> parities,
                       std::vector<std::string>& warnings);

}  // namespace gridstride::finance::assets
