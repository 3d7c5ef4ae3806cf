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

void check_smile(const Calibration& fit) {
  const auto is_within = [](const TermStructure& structure, std::size_t fewest, double most) {
    return structure.times.size() == structure.values.size() && ascending(structure.times) &&
           (structure.times.empty() || (structure.times.size() >= fewest && structure.times[0] == 0)) &&
           std::ranges::all_of(structure.values, [&](double value) { return value > 0 && value <= most; });
  };
  require(is_within(fit.skew, 2, 1e3) && is_within(fit.variance_volatility, 1, 10),
          "the calibration's skew and variance_volatility must have a positive value for each of some times "
          "from 0");
  require(
      fit.level >= 0 && fit.level <= max_rate && fit.variance_reversion >= 0 && fit.variance_reversion <= 100,
      "the calibration's level and variance_reversion must not be negative or huge");
}

}  // namespace

KnotShare between_knots(std::span<const double> knots, double at) {
  const auto after = std::lower_bound(knots.begin() + 1, knots.end() - 1, at);
  return {static_cast<int>(after - knots.begin()),
          std::clamp((at - *(after - 1)) / (*after - *(after - 1)), 0.0, 1.0)};
}

std::vector<double> variance_weights(const Calibration& fit, double from, double to) {
  const std::vector<double>& starts = fit.variance_volatility.times;
  const double rate = 2 * fit.variance_reversion;
  std::vector<double> weights(starts.size());
  for (std::size_t k = 0; k < starts.size(); ++k) {
    const double end = k + 1 < starts.size() ? std::min(starts[k + 1], to) : to;
    const double length = std::max(end - std::max(starts[k], from), 0.0);
    weights[k] = rate > 0 ? -std::exp(-rate * (to - end)) * std::expm1(-rate * length) / rate : length;
  }
  return weights;
}

Model::Model(const LiborMarketModel& given, double horizon)
    : dated(is_dated(given)),
      open_ended(dated && given.periods == 0),
      periods(given.periods),
      correlated_periods(given.periods),
      factors(given.factors),
      smile(given.calibration.has_value()),
      random_variance(given.calibration && !given.calibration->variance_volatility.values.empty()),
      correlation_decay(given.correlation_decay) {
  require(correlation_decay >= 0 && std::isfinite(correlation_decay),
          "correlation_decay is {}; it must be finite and not negative", correlation_decay);
  require(std::abs(given.displacement) <= max_rate, "displacement is {}, which is no rate",
          given.displacement);
  if (given.calibration) check_smile(*given.calibration);
  set_grid(given, horizon);
  if (factors == LiborMarketModel::full_rank) factors = correlated_periods;
  require(factors >= 1 && factors <= correlated_periods,
          "factors is {}; it must be from 1 to the number of periods, {}", factors, correlated_periods);
  set_forwards(given);
  set_volatility(given);
}

void Model::set_grid(const LiborMarketModel& given, double horizon) {
  constexpr int most = LiborMarketModel::max_periods;
  for (const double accrual : given.accrual) {
    require(accrual >= 1e-6 && accrual <= max_accrual, "accrual is {}; it must be from 1e-6 to {} years",
            accrual, max_accrual);
    require(
        accrual * given.displacement < 1,
        "displacement is {}; it must be below 1 / accrual = {:g}, or discount factors could turn negative "
        "(rates are decimals: 2% is 0.02)",
        given.displacement, 1 / accrual);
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
  displacements.assign(periods, given.displacement);
  if (given.calibration && !given.calibration->skew.values.empty()) {
    const TermStructure& skew = given.calibration->skew;
    for (int i = 0; i < periods; ++i) {
      const auto [after, weight] =
          skew_shares.emplace_back(between_knots(skew.times, (times[i] + times[i + 1]) / 2));
      displacements[i] = (1 / std::lerp(skew.values[after - 1], skew.values[after], weight)) - forwards[i];
      require(accruals[i] * displacements[i] < 1,
              "the calibration's skew is too small for periods this long");
    }
    return;
  }
  const auto lowest = std::ranges::min_element(forwards);
  require(*lowest + given.displacement > 0,
          "the forward of period {} is {:g}, and forward plus displacement must be positive: set "
          "displacement above {:g}",
          lowest - forwards.begin(), *lowest, 0 - *lowest);
}

void Model::set_volatility(const LiborMarketModel& given) {
  scales.assign(periods, 1);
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
  for (int i = 0; fit.level > 0 && i < periods; ++i) scales[i] = fit.level / level(i);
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
