#include "finance/marks/option_formulas.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace gridstride::finance {
namespace {

double gaussian_density(double z) {
  return std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

double gaussian_tail(double z) {
  return std::erfc(z / std::numbers::sqrt2) / 2;
}

/// Returns the options' time value and their vega.
std::pair<double, double> value_and_vega(std::span<const Optionlet> options, double volatility) {
  double value = 0;
  double vega = 0;
  for (const Optionlet& option : options) {
    const double root = std::sqrt(option.time.value);
    if (root == 0) continue;
    const double z = std::abs(option.moneyness.value) / (volatility * root);
    const double density = gaussian_density(z);
    value += option.annuity.value * volatility * root * (density - (z * gaussian_tail(z)));
    vega += option.annuity.value * root * density;
  }
  return {value, vega};
}

}  // namespace

Active normal_tail(const Active& z) {
  return with_slopes(gaussian_tail(z.value), {{z, -gaussian_density(z.value)}});
}

Active bachelier(const Active& moneyness, const Active& deviation) {
  if (!(deviation.value > 0)) return 0;
  const double z = std::abs(moneyness.value) / deviation.value;
  const double density = gaussian_density(z);
  const double tail = gaussian_tail(z);
  return with_slopes(deviation.value * (density - (z * tail)),
                     {{moneyness, is_call_side(moneyness) ? -tail : tail}, {deviation, density}});
}

Active displaced_black(const Active& moneyness, const Active& level, const Active& deviation) {
  const double strike = level.value + moneyness.value;
  if (strike <= 0 || deviation.value <= 0) return 0;
  const double sign = is_call_side(moneyness) ? 1 : -1;
  const double d1 = (-std::log1p(moneyness.value / level.value) / deviation.value) + (deviation.value / 2);
  const double of_level = gaussian_tail(-sign * d1);
  const double of_strike = gaussian_tail(-sign * (d1 - deviation.value));
  return with_slopes(sign * ((level.value * of_level) - (strike * of_strike)),
                     {{moneyness, -sign * of_strike},
                      {level, sign * (of_level - of_strike)},
                      {deviation, level.value * gaussian_density(d1)}});
}

Active time_value(std::span<const Optionlet> options, const Active& volatility) {
  Active value;
  for (const Optionlet& option : options)
    value += option.annuity * bachelier(option.moneyness, volatility * sqrt_of(option.time));
  return value;
}

Active implied_volatility(std::span<const Optionlet> options, const Active& value) {
  if (!(value.value > 1e-280)) return 0;
  // This is Newton's method on the logs of both, which bisects where it would leave the bracket.
  double low = 1e-12;
  double high = 1e6;
  double volatility = 0.01;
  double vega = 0;
  for (int iteration = 0; iteration < 200; ++iteration) {
    const auto [found, slope] = value_and_vega(options, volatility);
    vega = slope;
    (found < value.value ? low : high) = volatility;
    const double step = std::log(value.value / found) * found / (slope * volatility);
    const double next = volatility * std::exp(step);
    const bool converged = std::abs(step) < 1e-9;
    volatility = converged || (next > low && next < high) ? next : std::sqrt(low * high);
    if (converged) break;
  }
  if (!(vega > 1e-280)) return 0;
  return implicit_root(volatility, time_value(options, volatility) - value, vega);
}

Active implied_deviation(const Active& moneyness, const Active& value) {
  return implied_volatility(std::array{Optionlet{1, moneyness, 1}}, value);
}

}  // namespace gridstride::finance
