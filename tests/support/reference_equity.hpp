/// The equity models and payoffs as textbooks write them, in f64, on monthly steps.
#pragma once

#include <map>
#include <vector>

#include "gridstride/equity.hpp"

namespace gridstride::testing {

inline constexpr int months = 12;
inline constexpr BlackScholes lognormal{.spot = 100, .rate = 0.04, .dividend = 0.015, .volatility = 0.25};

/// The mean discounted payoff on these draws.
double reference_price(const EquityModel& model, const Option& option, const Normals& normals);

/// The mean of the book's payoffs, each integrated numerically over the noise that docs/reference/equity.md
/// says is averaged out.
double smoothed_price(const EquityModel& model, const std::vector<Option>& book, const Normals& normals);

/// Central differences of smoothed_price().
std::map<EquityGreek, double> reference_greeks(const EquityModel& model, const std::vector<Option>& book,
                                               const Normals& normals);

/// A Black-Scholes option that may be exercised on `dates` even dates, and today if it is American, on a
/// binomial tree.
double tree_price(const BlackScholes& model, const Option& option, int dates);

/// The input that a Greek is by.
double& input_of(EquityModel& model, EquityGreek greek);

/// One of each kind that expires within a year, observed monthly or quarterly.
std::vector<Option> every_payoff();

}  // namespace gridstride::testing
