/// Heston's (1993) model, with a coordinate for each parameter.
#include <array>

#include "finance/assets/fit/families.hpp"
#include "finance/equity/closed_form.hpp"

namespace gridstride::finance::assets {
namespace {

struct HestonCoordinate {
  double HestonVariance::* parameter;
  BoundedParameter bounds;
};

constexpr auto heston_coordinates = std::to_array<HestonCoordinate>({{&HestonVariance::v0, {1e-5, 9}},
                                                                     {&HestonVariance::kappa, {0.01, 40}},
                                                                     {&HestonVariance::theta, {1e-5, 9}},
                                                                     {&HestonVariance::xi, {0.001, 8}},
                                                                     {&HestonVariance::rho, {-0.99, 0.99}}});

class HestonFamily final : public ModelFamily {
 public:
  [[nodiscard]] AssetDynamics dynamics_at(const Eigen::VectorXd& point) const override {
    HestonVariance model;
    for (Eigen::Index k = 0; const auto& [parameter, bounds] : heston_coordinates)
      model.*parameter = bounds.at(point[k++]);
    return model;
  }

  [[nodiscard]] Eigen::VectorXd point_of(const AssetDynamics& dynamics) const override {
    Eigen::VectorXd point(count);
    for (Eigen::Index k = 0; const auto& [parameter, bounds] : heston_coordinates)
      point[k++] = bounds.coordinate(std::get<HestonVariance>(dynamics).*parameter);
    return point;
  }

  [[nodiscard]] Eigen::VectorXd pull_back(const AssetDynamics& dynamics,
                                          std::span<const double> by_parameter) const override {
    Eigen::VectorXd slopes = Eigen::VectorXd::Map(by_parameter.data(), count);
    for (Eigen::Index k = 0; const auto& [parameter, bounds] : heston_coordinates)
      slopes[k++] *= bounds.slope(std::get<HestonVariance>(dynamics).*parameter);
    return slopes;
  }

  [[nodiscard]] bool price(const Eigen::VectorXd& point, std::span<const Target> targets,
                           bool /*with_slopes*/, const Receiver& receive) const override {
    const AssetDynamics dynamics = dynamics_at(point);
    const auto [v0, kappa, theta, xi, rho] = std::get<HestonVariance>(dynamics);
    for (const std::span smile : by_expiry(targets)) {
      std::vector<equity::Payoff<double>> payoffs;
      for (const Target& target : smile)
        payoffs.push_back(equity::vanilla(target.log_strike >= 0 ? 1 : -1, std::exp(target.log_strike)));
      const std::vector values =
          equity::heston_payoffs({1, 0, 0, v0, kappa, theta, xi, rho}, smile[0].expiry, payoffs);
      if (values.empty()) return false;
      for (const equity::Sensitivities& value : values) {
        const Eigen::VectorXd slopes = pull_back(dynamics, std::span(value).subspan(equity::to_parameter));
        receive(value[equity::worth], {slopes.data(), heston_coordinates.size()});
      }
    }
    return true;
  }

  /// A faint pull towards a usual model settles what the quotes leave open, as one expiry does kappa. It
  /// costs as much as a miss of 0.001 volatility points for each factor of e in a parameter.
  [[nodiscard]] Penalty penalty() const override {
    return {1e-10 * Eigen::MatrixXd::Identity(count, count), point_of(HestonVariance{0.04, 2, 0.04, 0.5, 0})};
  }

 private:
  static constexpr Eigen::Index count = heston_coordinates.size();
};

}  // namespace

std::vector<AssetDynamics> heston_starts(std::span<const Target> targets) {
  const std::vector smiles = by_expiry(targets);
  const auto variance = [](std::span<const Target> smile) {
    return std::clamp(std::pow(quoted_volatility(smile, 0), 2), 1e-4, 8.0);
  };
  const double v0 = variance(smiles.front());
  const double theta = variance(smiles.back());
  const std::span middle = smiles[smiles.size() / 2];
  const double deviation = rounded_deviation(middle);
  const double rho =
      quoted_volatility(middle, deviation) > quoted_volatility(middle, -deviation) ? 0.5 : -0.5;
  std::vector<AssetDynamics> starts;
  // The starts differ in how fast the variance reverts, and each just meets Feller's condition.
  for (const double kappa : {0.5, 2.5, 12.0})
    starts.emplace_back(HestonVariance{v0, kappa, theta, std::min(std::sqrt(2 * kappa * theta), 6.0), rho});
  return starts;
}

std::unique_ptr<ModelFamily> family_of(const HestonVariance& /*model*/) {
  return std::make_unique<HestonFamily>();
}

}  // namespace gridstride::finance::assets
