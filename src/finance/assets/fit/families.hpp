/// The kinds of model that can be fitted.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "finance/assets/fit/least_squares.hpp"

namespace gridstride::finance::assets {

/// Each returns rough models of the targets, for a fit to start from.
std::vector<AssetDynamics> constant_starts(std::span<const Target> targets);
std::vector<AssetDynamics> heston_starts(std::span<const Target> targets);
std::vector<AssetDynamics> local_volatility_starts(std::span<const Target> targets);

/// Each returns the family that a model belongs to. That of a local volatility has the same slices and nodes.
std::unique_ptr<ModelFamily> family_of(const ConstantVolatility& model);
std::unique_ptr<ModelFamily> family_of(const HestonVariance& model);
std::unique_ptr<ModelFamily> family_of(const LocalVolatility& model);

inline std::unique_ptr<ModelFamily> family_of(const AssetDynamics& dynamics) {
  return std::visit([](const auto& model) { return family_of(model); }, dynamics);
}

}  // namespace gridstride::finance::assets
