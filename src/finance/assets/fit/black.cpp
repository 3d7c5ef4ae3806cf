#include "finance/assets/fit/black.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gridstride::finance::assets {
namespace {

double normal_below(double z) {
  return std::erfc(-z / std::numbers::sqrt2) / 2;
}

double black_d1(double log_strike, double deviation) {
  return (deviation / 2) - (log_strike / deviation);
}

}  // namespace

double black_time_value(double log_strike, double deviation) {
  const double sign = log_strike >= 0 ? 1 : -1;
  const double d1 = black_d1(log_strike, deviation);
  return sign * (normal_below(sign * d1) - (std::exp(log_strike) * normal_below(sign * (d1 - deviation))));
}

double black_vega(double log_strike, double deviation) {
  const double d1 = black_d1(log_strike, deviation);
  return std::exp(-d1 * d1 / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

double black_call_delta(double log_strike, double deviation) {
  return normal_below(black_d1(log_strike, deviation));
}

std::optional<double> black_deviation(double log_strike, double time_value, double guess) {
  if (!(time_value > 0)) return std::nullopt;
  // This is Newton's method on the logs of both, which bisects where it would leave the bracket.
  double low = 1e-6;
  double high = 20;
  double deviation = std::clamp(guess, low, high);
  for (int iteration = 0; iteration < 100; ++iteration) {
    const double found = black_time_value(log_strike, deviation);
    (found < time_value ? low : high) = deviation;
    const double step =
        std::log(time_value / found) * found / (black_vega(log_strike, deviation) * deviation);
    const double next = deviation * std::exp(step);
    if (std::abs(step) < 1e-7) return next;
    deviation = next > low && next < high ? next : std::sqrt(low * high);
  }
  return std::nullopt;
}

}  // namespace gridstride::finance::assets
