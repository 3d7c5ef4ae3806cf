/// Black and Scholes's model, whose one coordinate is that of its volatility.
#include "finance/assets/fit/black.hpp"
#include "finance/assets/fit/families.hpp"

namespace gridstride::finance::assets {
namespace {

class ConstantFamily final : public ModelFamily {
 public:
  [[nodiscard]] AssetDynamics dynamics_at(const Eigen::VectorXd& point) const override {
    return ConstantVolatility{bounds.at(point[0])};
  }

  [[nodiscard]] Eigen::VectorXd point_of(const AssetDynamics& dynamics) const override {
    return Eigen::VectorXd::Constant(1, bounds.coordinate(std::get<ConstantVolatility>(dynamics).volatility));
  }

  [[nodiscard]] Eigen::VectorXd pull_back(const AssetDynamics& dynamics,
                                          std::span<const double> by_parameter) const override {
    return Eigen::VectorXd::Constant(
        1, by_parameter[0] * bounds.slope(std::get<ConstantVolatility>(dynamics).volatility));
  }

  [[nodiscard]] bool price(const Eigen::VectorXd& point, std::span<const Target> targets,
                           bool /*with_slopes*/, const Receiver& receive) const override {
    const double volatility = bounds.at(point[0]);
    for (const Target& target : targets) {
      const double root = std::sqrt(target.expiry);
      const double slope = black_vega(target.log_strike, volatility * root) * root * bounds.slope(volatility);
      receive(black_time_value(target.log_strike, volatility * root), {&slope, 1});
    }
    return true;
  }

  [[nodiscard]] Penalty penalty() const override {
    return {Eigen::MatrixXd::Zero(1, 1), Eigen::VectorXd::Zero(1)};
  }

 private:
  static constexpr BoundedParameter bounds{0, 5};
};

}  // namespace

std::vector<AssetDynamics> constant_starts(std::span<const Target> targets) {
  return {ConstantVolatility{quoted_volatility(by_expiry(targets).back(), 0)}};
}

std::unique_ptr<ModelFamily> family_of(const ConstantVolatility& /*model*/) {
  return std::make_unique<ConstantFamily>();
}

}  // namespace gridstride::finance::assets
