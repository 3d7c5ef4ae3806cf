#include "finance/rates/model.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/require.hpp"

namespace gridstride::finance::rates {
namespace {

// Limits far above real use, which keep f32 clear of overflow.
constexpr double max_accrual = 100;
constexpr double max_volatility = 100;
constexpr double open_ended_correlation_years = 30;
constexpr std::size_t max_knots = 100;

std::vector<double> at_full_length(const std::vector<double>& given, int length, std::string_view key,
                                   std::string_view unit) {
  if (given.size() == 1) {
    std::vector<double> repeated(length, given[0]);
    return repeated;
  }
  require(std::ssize(given) == length, "{} has {} values; give one, or {} (one for each {})", key,
          given.size(), length, unit);
  return given;
}

void check_volatilities(const std::vector<double>& values) {
  for (const double value : values) {
    require(value >= 0 && value <= max_volatility, "volatility is {}; it must be from 0 to {}", value,
            max_volatility);
  }
}

bool ascending(const std::vector<double>& times) {
  return times.size() <= max_knots &&
         std::ranges::all_of(times, [](double time) { return time >= 0 && time < 1e4; }) &&
         std::ranges::adjacent_find(times, std::greater_equal{}) == times.end();
}

void check_calibration(const Calibration& fit) {
  require(ascending(fit.times) && ascending(fit.times_left) && fit.times_left.size() >= 2,
          "the calibration's times and times_left must each be up to {} ascending times", max_knots);
  require(fit.volatility.size() == fit.times.size() + 1 &&
              std::ranges::all_of(fit.volatility,
                                  [&](const auto& row) { return row.size() == fit.times_left.size(); }),
          "the calibration's volatility must have a row for each interval and a column for each knot");
  for (const auto& row : fit.volatility) {
    check_volatilities(row);
    require(std::ranges::min(row) > 0, "a calibrated volatility must be positive");
  }
}

/// Interpolates linearly between two or more knots, and is flat beyond them.
KnotShare between_knots(std::span<const double> knots, double at) {
  const auto after = std::lower_bound(knots.begin() + 1, knots.end() - 1, at);
  return {static_cast<int>(after - knots.begin()),
          std::clamp((at - *(after - 1)) / (*after - *(after - 1)), 0.0, 1.0)};
}

}  // namespace

Model::Model(const LiborMarketModel& given, double horizon)
    : dated(is_dated(given)),
      open_ended(dated && given.periods == 0),
      periods(given.periods),
      correlated_periods(given.periods),
      factors(given.factors),
      displacement(given.displacement),
      correlation_decay(given.correlation_decay) {
  require(correlation_decay >= 0 && std::isfinite(correlation_decay),
          "correlation_decay is {}; it must be finite and not negative", correlation_decay);
  require(std::abs(displacement) <= max_rate, "displacement is {}, which is no rate", displacement);
  set_grid(given, horizon);
  if (factors == LiborMarketModel::full_rank) factors = correlated_periods;
  require(factors >= 1 && factors <= correlated_periods,
          "factors is {}; it must be from 1 to the number of periods, {}", factors, correlated_periods);
  set_forwards(given);
  set_volatility(given);
  for (const auto& [date, rate] : given.fixings)
    require(std::abs(rate) <= max_rate, "fixings holds {}, which is no rate", rate);
}

void Model::set_grid(const LiborMarketModel& given, double horizon) {
  constexpr int most = LiborMarketModel::max_periods;
  for (const double accrual : given.accrual) {
    require(accrual >= 1e-6 && accrual <= max_accrual, "accrual is {}; it must be from 1e-6 to {} years",
            accrual, max_accrual);
    require(
        accrual * displacement < 1,
        "displacement is {}; it must be below 1 / accrual = {:g}, or discount factors could turn negative "
        "(rates are decimals: 2% is 0.02)",
        displacement, 1 / accrual);
  }
  require(!dated || given.accrual.size() == 1,
          "accrual must be one number: a curve with an index needs a regular grid");
  const int least = dated ? 2 : 1;
  if (open_ended) {
    const auto covering = [&](double years) {
      return static_cast<int>(std::clamp<double>(std::ceil(years / given.accrual[0]), least, most));
    };
    periods = covering(horizon);
    correlated_periods = covering(open_ended_correlation_years);
  }
  require(periods >= least && periods <= most, "periods is {}; it must be from {} to {}", periods, least,
          most);
  accruals = at_full_length(given.accrual, periods, "accrual", "period");
  times.resize(periods + 1);
  std::inclusive_scan(accruals.begin(), accruals.end(), times.begin() + 1);
}

void Model::set_forwards(const LiborMarketModel& given) {
  require(given.curve.has_value() == given.forwards.empty(), "give the model either forwards or a curve");
  if (!given.curve) forwards = at_full_length(given.forwards, periods, "forwards", "period");
  for (int i = 0; given.curve && i < periods; ++i) {
    forwards.push_back(((given.curve->discount(times[i]) / given.curve->discount(times[i + 1])) - 1) /
                       accruals[i]);
  }
  for (const double forward : forwards)
    require(std::abs(forward) <= max_rate, "forwards holds {}, which is no rate", forward);
  const auto lowest = std::ranges::min_element(forwards);
  require(*lowest + displacement > 0,
          "the forward of period {} is {:g}, and forward plus displacement must be positive: set "
          "displacement above {:g}",
          lowest - forwards.begin(), *lowest, 0 - *lowest);
}

void Model::set_volatility(const LiborMarketModel& given) {
  if (!given.calibration) {
    check_volatilities(given.volatility);
    require(!open_ended || given.volatility.size() == 1,
            "volatility must be one number, unless periods is given");
    volatility = {at_full_length(given.volatility, periods - 1, "volatility",
                                 "count of periods left, 1 to periods - 1")};
    return;
  }
  const Calibration& fit = *given.calibration;
  require(given.volatility.empty(), "give the model either a volatility or a calibration");
  require(given.curve && given.curve->index() == fit.index,
          "a calibrated model needs a curve of the index that it was fitted on");
  check_calibration(fit);
  interval_ends = fit.times;
  for (int slot = 0; slot < periods; ++slot)
    knot_shares.push_back(between_knots(fit.times_left, slot * accruals[0]));
  for (const std::vector<double>& knots : fit.volatility) {
    std::vector<double>& row = volatility.emplace_back();
    for (int slot = 0; slot < periods - 1; ++slot) {
      const auto [after, weight] = knot_shares[slot];
      row.push_back(std::lerp(knots[after - 1], knots[after], weight));
    }
  }
}

Factors Model::principal_factors() const {
  std::vector<double> fixing_times(times.begin(), times.end() - 1);
  fixing_times.resize(correlated_periods);
  for (int i = 0; open_ended && i < correlated_periods; ++i) fixing_times[i] = i * accruals[0];
  Factors found = finance::rates::principal_factors(fixing_times, correlation_decay, factors);
  // Later forwards move with the last of those.
  for (int k = correlated_periods * factors; k < periods * factors; ++k)
    found.loadings.push_back(found.loadings[k - factors]);
  return found;
}

}  // namespace gridstride::finance::rates
