#include "finance/pricing/greek_sums.hpp"

#include <cmath>

namespace gridstride::finance {

GreekSums GreekSums::only(int index) const {
  GreekSums picked{main.only(index), {}};
  for (const montecarlo::BatchSums& alternative : alternatives)
    picked.alternatives.push_back(alternative.only(index));
  if (bias) picked.bias = bias->only(index);
  return picked;
}

GreekSums GreekSums::minus(const GreekSums& other, double scale) const {
  GreekSums difference{main.minus(other.main, scale), {}};
  for (std::size_t k = 0; k < alternatives.size(); ++k)
    difference.alternatives.push_back(alternatives[k].minus(other.alternatives[k], scale));
  if (bias && other.bias) difference.bias = bias->minus(*other.bias, scale);
  return difference;
}

std::vector<Estimate> GreekSums::estimates() const {
  std::vector<Estimate> all = main.estimates();
  std::vector<std::vector<Estimate>> tried;
  tried.reserve(alternatives.size());
  for (const montecarlo::BatchSums& alternative : alternatives) tried.push_back(alternative.estimates());
  const auto count = static_cast<double>(tried.size());
  for (std::size_t k = 0; k < all.size() && count > 1; ++k) {
    double mean = 0;
    double variance = 0;
    for (const auto& alternative : tried) mean += alternative[k].value / count;
    for (const auto& alternative : tried) variance += std::pow(alternative[k].value - mean, 2) / (count - 1);
    if (auto& error = all[k].error) error = std::hypot(*error, std::sqrt(variance / count));
  }
  const std::vector<Estimate> biases = bias ? bias->estimates() : std::vector<Estimate>();
  for (std::size_t k = 0; k < biases.size(); ++k) {
    const double square = std::pow(biases[k].value, 2) - std::pow(biases[k].error.value_or(0), 2);
    if (auto& error = all[k].error) error = std::hypot(*error, std::sqrt(std::max(square, 0.0)));
  }
  return all;
}

}  // namespace gridstride::finance
