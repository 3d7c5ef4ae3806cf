#include "finance/pricing/greek_sums.hpp"

#include <cmath>

namespace gridstride::finance {
namespace {

void widen(Estimate& estimate, double variance) {
  if (estimate.error) estimate.error = std::hypot(*estimate.error, std::sqrt(variance));
}

void allow_for_training(std::span<const montecarlo::BatchSums> alternatives, std::vector<Estimate>& greeks) {
  std::vector<std::vector<Estimate>> tried;
  tried.reserve(alternatives.size());
  for (const montecarlo::BatchSums& alternative : alternatives) tried.push_back(alternative.estimates());
  const auto count = static_cast<double>(tried.size());
  for (std::size_t k = 0; k < greeks.size() && count > 1; ++k) {
    double mean = 0;
    double variance = 0;
    for (const auto& alternative : tried) mean += alternative[k].value / count;
    for (const auto& alternative : tried) variance += std::pow(alternative[k].value - mean, 2) / (count - 1);
    widen(greeks[k], variance / count);
  }
}

}  // namespace

GreekSums GreekSums::only(int index) const {
  GreekSums picked{main.only(index), {}};
  for (const auto& set : alternatives) {
    auto& own = picked.alternatives.emplace_back();
    for (const montecarlo::BatchSums& alternative : set) own.push_back(alternative.only(index));
  }
  if (bias) picked.bias = bias->only(index);
  return picked;
}

GreekSums GreekSums::minus(const GreekSums& other, double scale) const {
  GreekSums difference{main.minus(other.main, scale), {}};
  for (std::size_t set = 0; set < alternatives.size(); ++set) {
    auto& own = difference.alternatives.emplace_back();
    for (std::size_t k = 0; k < alternatives[set].size(); ++k)
      own.push_back(alternatives[set][k].minus(other.alternatives[set][k], scale));
  }
  if (bias && other.bias) difference.bias = bias->minus(*other.bias, scale);
  return difference;
}

std::vector<Estimate> GreekSums::estimates() const {
  std::vector<Estimate> all = main.estimates();
  for (const auto& set : alternatives) allow_for_training(set, all);
  const std::vector<Estimate> biases = bias ? bias->estimates() : std::vector<Estimate>();
  // With Sobol's points a Greek can have far less noise than the measure of its bias, which must then count
  // too.
  const double noise_sign = bias && bias->scrambled() ? 1 : -1;
  for (std::size_t k = 0; k < biases.size(); ++k)
    widen(all[k],
          std::max(std::pow(biases[k].value, 2) + (noise_sign * std::pow(biases[k].error.value_or(0), 2)),
                   0.0));
  return all;
}

}  // namespace gridstride::finance
