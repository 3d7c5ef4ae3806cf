/// What the host needs to know of an asset's dynamics, whichever they are.
#pragma once

#include <array>

#include "gridstride/equity_market.hpp"

namespace gridstride::finance::assets {

inline constexpr std::array variance_parameters{&HestonVariance::v0, &HestonVariance::kappa,
                                                &HestonVariance::theta, &HestonVariance::xi,
                                                &HestonVariance::rho};

/// Returns the model that is simulated for this variance, with a spot of 1 and no carry.
Heston simulated_heston(const HestonVariance& variance);

double volatility_at(const LocalVolatility::Slice& slice, double log_moneyness);

/// Returns about the variance of the log price at `time`: for a local volatility, that along the forward.
double typical_variance(const Asset& asset, double time);

/// Returns the number of derivatives in GridValue::by_parameter.
std::size_t parameter_count(const Asset& asset);

/// Returns the market with every spot moved by this share of itself. A local volatility stays as it was at
/// each price.
EquityMarket with_spots_moved(EquityMarket market, double share);
/// Returns the market with `shift` added to every volatility, none of which goes below zero.
EquityMarket with_volatilities_moved(EquityMarket market, double shift);

}  // namespace gridstride::finance::assets
