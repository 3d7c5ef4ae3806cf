#include "finance/greek_sums.hpp"

#include <cmath>

namespace gridstride::finance {

GreekSums GreekSums::only(int index) const {
  const auto pick = [index](auto all, auto result) { result[0] = all[index]; };
  GreekSums picked{main.mapped(1, pick), {}, trial_share};
  for (const parallel::BatchSums& trial : trials) picked.trials.push_back(trial.mapped(1, pick));
  return picked;
}

GreekSums GreekSums::less(const GreekSums& other, double scale) const {
  GreekSums difference{main.less(other.main, scale), {}, trial_share};
  for (std::size_t k = 0; k < trials.size(); ++k)
    difference.trials.push_back(trials[k].less(other.trials[k], scale));
  return difference;
}

std::vector<Estimate> GreekSums::estimates() const {
  std::vector<Estimate> all = main.estimates();
  std::vector<std::vector<Estimate>> tried;
  tried.reserve(trials.size());
  for (const parallel::BatchSums& trial : trials) tried.push_back(trial.estimates());
  const auto count = static_cast<double>(tried.size());
  for (std::size_t k = 0; k < all.size() && count > 1; ++k) {
    double mean = 0;
    double variance = 0;
    for (const auto& trial : tried) mean += trial[k].value / count;
    for (const auto& trial : tried) variance += std::pow(trial[k].value - mean, 2) / (count - 1);
    if (auto& error = all[k].error) error = std::hypot(*error, std::sqrt(trial_share * variance));
  }
  return all;
}

}  // namespace gridstride::finance
