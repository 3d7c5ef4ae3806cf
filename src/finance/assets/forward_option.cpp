#include "finance/assets/forward_option.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/require.hpp"
#include "finance/assets/fit/black.hpp"
#include "finance/marks/option_formulas.hpp"

namespace gridstride::finance::assets {
namespace {

void check_forward_option(const ForwardOption& option) {
  require(std::isfinite(option.forward) && std::isfinite(option.strike),
          "the forward is {} and the strike is {}; both must be finite", option.forward, option.strike);
  require(option.is_normal || (option.forward > 0 && option.strike >= 0),
          "the forward is {} and the strike is {}; a lognormal forward must be above 0, and its strike not "
          "negative",
          option.forward, option.strike);
  require(option.expiry >= 0 && option.expiry <= 100, "expiry is {}; it must be from 0 to 100 years",
          option.expiry);
  require(option.discount > 0 && std::isfinite(option.discount), "discount is {}; it must be above 0",
          option.discount);
}

double undiscounted_intrinsic(const ForwardOption& option) {
  return std::max(option.is_call ? option.forward - option.strike : option.strike - option.forward, 0.0);
}

}  // namespace

double formula_price(const ForwardOption& option, double volatility) {
  check_forward_option(option);
  require(volatility >= 0 && std::isfinite(volatility), "volatility is {}; it must not be negative",
          volatility);
  require(option.is_normal || volatility <= 8,
          "volatility is {}; it must be at most 8, as a decimal: 0.2 is 20%", volatility);
  const double deviation = volatility * std::sqrt(option.expiry);
  double time_value = 0;
  if (option.is_normal) {
    time_value = bachelier(option.strike - option.forward, deviation).value;
  } else if (deviation > 0 && option.strike > 0) {
    time_value = option.forward * black_time_value(std::log(option.strike / option.forward), deviation);
  }
  return option.discount * (undiscounted_intrinsic(option) + time_value);
}

std::optional<double> formula_volatility(const ForwardOption& option, double price) {
  check_forward_option(option);
  if (option.expiry == 0 || !std::isfinite(price)) return std::nullopt;
  const double intrinsic = undiscounted_intrinsic(option);
  const double time_value = (price / option.discount) - intrinsic;
  // In the money, a time value this small is the rounding of the forward and the strike.
  const double rounding = intrinsic > 0 ? 4 * std::numeric_limits<double>::epsilon() *
                                              std::max(std::abs(option.forward), std::abs(option.strike))
                                        : 0;
  if (std::abs(time_value) <= rounding) return 0;
  if (time_value < 0) return std::nullopt;
  double deviation = 0;
  if (option.is_normal) {
    // The solver's bracket is made for rates, so the option is scaled to fit it.
    const double moneyness = option.strike - option.forward;
    const double scale = std::abs(moneyness) + time_value;
    deviation = scale * implied_deviation(moneyness / scale, time_value / scale).value;
  } else if (time_value < std::min(option.forward, option.strike)) {
    deviation =
        black_deviation(std::log(option.strike / option.forward), time_value / option.forward).value_or(0);
  }
  return deviation > 0 ? std::optional(deviation / std::sqrt(option.expiry)) : std::nullopt;
}

void refuse_price(const ForwardOption& option, double price) {
  require(option.expiry > 0, "an option at its expiry has no implied volatility");
  const double least = option.discount * undiscounted_intrinsic(option);
  const double most = option.discount * (option.is_call ? option.forward : option.strike);
  require(price >= least, "the price {} is below the intrinsic value of {}", price, least);
  require(option.is_normal || price < most,
          "the price {} is not below {}, which an infinite volatility gives", price, most);
  refuse("the price {} is too near its bounds for a volatility to be found", price);
}

}  // namespace gridstride::finance::assets
