#include "finance/rates/variance_steps.hpp"

#include <cmath>
#include <numbers>

namespace gridstride::finance::rates {

std::vector<VarianceStep<double>> variance_steps(const LiborMarketModel& given, const Timeline& timeline,
                                                 int steps) {
  if (!given.calibration) return {};
  const Calibration& fit = *given.calibration;
  std::vector<VarianceStep<double>> found(steps + 1);
  // The kernel's y is the log2 of the factor on the volatilities, which is the root of that on the variance.
  constexpr double to_y = std::numbers::log2e / 2;
  double variance = 0;
  for (int step = 0; step < steps; ++step) {
    const auto [from, to] = timeline.variance_times(step);
    const std::vector<double> weights = variance_weights(fit, from, to);
    double added = 0;
    for (std::size_t k = 0; k < weights.size(); ++k)
      added += weights[k] * std::pow(to_y * fit.variance_volatility.values[k], 2);
    added /= timeline.parts();
    const int held = timeline.first_part(step);
    const double decay = held == step ? std::exp(-fit.variance_reversion * (to - from)) : 1;
    const double shift = held == step ? std::numbers::ln2 * variance : found[held].shift;
    found[step] = {held, shift, decay, std::sqrt(added)};
    variance = (decay * decay * variance) + added;
  }
  found[steps] = {steps, std::numbers::ln2 * variance, 0, 0};
  return found;
}

}  // namespace gridstride::finance::rates
