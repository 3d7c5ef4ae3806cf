/// Scripted trades, and ways to compare their results.
#pragma once

#include "support/arrays.hpp"
#include "support/assets.hpp"
#include "support/checks.hpp"
#include "support/teams.hpp"

namespace gridstride::testing {

inline Option scripted(std::string text, double notional = 1) {
  return {.type = OptionType::script,
          .notional = notional,
          .script = std::make_shared<Script>(Script{.text = std::move(text)})};
}

inline std::vector<Option> scripted_book(std::initializer_list<std::string> texts) {
  std::vector<Option> book;
  for (const std::string& text : texts) book.push_back(scripted(text));
  return book;
}

inline EquityMarket one_share(double volatility = 0.2) {
  return {.assets = {{.spot = 100, .dividend = 0.02, .dynamics = ConstantVolatility{volatility}}},
          .rate = 0.05};
}

/// Returns the chance that one_share() is above a level at a time.
inline double chance_above(double level, double time, double spot = 100, double volatility = 0.2) {
  const double deviation = volatility * std::sqrt(time);
  return normal_below(((std::log(spot / level) + (0.03 * time)) / deviation) - (deviation / 2));
}

inline double error_of(const Estimate& estimate) {
  return estimate.error.value_or(0);
}

/// Whether two independent estimates are within four standard errors of their difference, plus `bias`.
inline ::testing::AssertionResult overlap(const Estimate& found, const Estimate& expected, double bias = 0) {
  if (std::abs(found.value - expected.value) <= (4 * std::hypot(error_of(found), error_of(expected))) + bias)
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << found.value << " ± " << error_of(found) << " against "
                                       << expected.value << " ± " << error_of(expected);
}

}  // namespace gridstride::testing
