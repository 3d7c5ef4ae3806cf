#include "finance/assets/dynamics.hpp"

#include <algorithm>
#include <cmath>

#include "finance/assets/market.hpp"
#include "finance/equity/model.hpp"

namespace gridstride::finance::assets {

Heston simulated_heston(const HestonVariance& variance) {
  const auto [v0, kappa, theta, xi, rho] = variance;
  return std::get<Heston>(equity::simulated(Heston{1, 0, 0, v0, kappa, theta, xi, rho}));
}

double volatility_at(const LocalVolatility::Slice& slice, double log_moneyness) {
  const double position =
      std::clamp<double>((log_moneyness - slice.first) / slice.spacing, 0, LocalVolatility::nodes - 1);
  const int below = std::min(static_cast<int>(position), LocalVolatility::nodes - 2);
  return std::lerp(slice.volatilities[below], slice.volatilities[below + 1], position - below);
}

double typical_variance(const Asset& asset, double time) {
  if (const auto* heston = std::get_if<HestonVariance>(&asset.dynamics))
    return equity::expected_variance(simulated_heston(*heston), time);
  const auto* local = std::get_if<LocalVolatility>(&asset.dynamics);
  if (local == nullptr) return std::pow(std::get<ConstantVolatility>(asset.dynamics).volatility, 2) * time;
  double variance = 0;
  for (std::size_t k = 0; k < local->slices.size(); ++k) {
    const double start = k == 0 ? 0 : local->slices[k - 1].end;
    if (start >= time) break;
    const double end = k + 1 == local->slices.size() ? time : std::min(time, local->slices[k].end);
    variance += std::pow(volatility_at(local->slices[k], 0), 2) * (end - start);
  }
  return variance;
}

std::size_t parameter_count(const Asset& asset) {
  if (const auto* local = std::get_if<LocalVolatility>(&asset.dynamics))
    return local->slices.size() * LocalVolatility::nodes;
  return std::holds_alternative<HestonVariance>(asset.dynamics) ? variance_parameters.size() : 1;
}

EquityMarket with_spots_moved(EquityMarket market, double share) {
  for (Asset& asset : market.assets) {
    const double before = Carry(market, asset).pure_spot();
    const double move = share * asset.spot;
    asset.spot += move;
    if (auto* local = std::get_if<LocalVolatility>(&asset.dynamics)) {
      for (LocalVolatility::Slice& slice : local->slices) slice.first -= std::log1p(move / before);
    }
  }
  return market;
}

EquityMarket with_volatilities_moved(EquityMarket market, double shift) {
  constexpr double least_local = 1e-4;
  const auto moved = [&](double volatility) { return std::max(volatility + shift, 0.0); };
  for (Asset& asset : market.assets) {
    if (auto* constant = std::get_if<ConstantVolatility>(&asset.dynamics)) {
      constant->volatility = moved(constant->volatility);
    } else if (auto* heston = std::get_if<HestonVariance>(&asset.dynamics)) {
      for (double* variance : {&heston->v0, &heston->theta})
        *variance = std::pow(moved(std::sqrt(*variance)), 2);
    } else {
      for (LocalVolatility::Slice& slice : std::get<LocalVolatility>(asset.dynamics).slices) {
        for (double& volatility : slice.volatilities) volatility = std::max(moved(volatility), least_local);
      }
    }
  }
  return market;
}

}  // namespace gridstride::finance::assets
