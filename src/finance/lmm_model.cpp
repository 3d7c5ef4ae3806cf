#include "finance/lmm_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

// Limits far above real use, which keep f32 clear of overflow.
constexpr double max_accrual = 100;
constexpr double max_volatility = 100;
constexpr double max_rate = 1e6;
constexpr double max_notional = 1e100;
/// How far from a grid point, in years, a time may be typed: under an hour.
constexpr double grid_tolerance = 1e-4;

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

std::vector<double> forwards_from(const Curve& curve, const std::vector<double>& times,
                                  const std::vector<double>& accruals) {
  std::vector<double> forwards(accruals.size());
  for (std::size_t i = 0; i < forwards.size(); ++i) {
    forwards[i] = ((curve.discount(times[i]) / curve.discount(times[i + 1])) - 1) / accruals[i];
  }
  return forwards;
}

int grid_index(const Model& model, double time, std::string_view id, std::string_view what) {
  require(
      time <= model.times.back() + grid_tolerance,
      "trade '{}': its {} at {:g} years is past the model's last period, which ends at {:g}; raise periods",
      id, what, time, model.times.back());
  const auto after = std::ranges::lower_bound(model.times.begin() + 1, model.times.end() - 1, time);
  const auto nearest = *after - time < time - *(after - 1) ? after : after - 1;
  require(std::abs(*nearest - time) <= grid_tolerance,
          "trade '{}': its {} at {:g} years is off the model's grid, between {:g} and {:g}", id, what, time,
          *(after - 1), *after);
  return static_cast<int>(nearest - model.times.begin());
}

double forward_par_rate(const Model& model, int first, int last) {
  double discount = 1;
  double floating = 0;
  double annuity = 0;
  for (int i = first; i < last; ++i) {
    discount /= 1 + (model.accruals[i] * model.forwards[i]);
    floating += model.accruals[i] * model.forwards[i] * discount;
    annuity += model.accruals[i] * discount;
  }
  return floating / annuity;
}

}  // namespace

Model::Model(const LiborMarketModel& given)
    : periods(given.periods),
      factors(given.factors == LiborMarketModel::full_rank ? given.periods : given.factors),
      displacement(given.displacement),
      correlation_decay(given.correlation_decay) {
  require(periods >= 1 && periods <= LiborMarketModel::max_periods, "periods is {}; it must be from 1 to {}",
          periods, LiborMarketModel::max_periods);
  require(factors >= 1 && factors <= periods, "factors is {}; it must be from 1 to the number of periods, {}",
          factors, periods);
  require(correlation_decay >= 0 && std::isfinite(correlation_decay),
          "correlation_decay is {}; it must be finite and not negative", correlation_decay);
  require(std::abs(displacement) <= max_rate, "displacement is {}, which is no rate", displacement);

  accruals = at_full_length(given.accrual, periods, "accrual", "period");
  for (const double accrual : accruals) {
    require(accrual >= 1e-6 && accrual <= max_accrual, "accrual is {}; it must be from 1e-6 to {} years",
            accrual, max_accrual);
    require(
        accrual * displacement < 1,
        "displacement is {}; it must be below 1 / accrual = {:g}, or discount factors could turn negative "
        "(rates are decimals: 2% is 0.02)",
        displacement, 1 / accrual);
  }
  times.resize(periods + 1);
  std::inclusive_scan(accruals.begin(), accruals.end(), times.begin() + 1);

  require(given.curve.has_value() == given.forwards.empty(), "give the model either forwards or a curve");
  forwards = given.curve ? forwards_from(*given.curve, times, accruals)
                         : at_full_length(given.forwards, periods, "forwards", "period");
  for (const double forward : forwards)
    require(std::abs(forward) <= max_rate, "forwards holds {}, which is no rate", forward);
  const auto lowest = std::ranges::min_element(forwards);
  require(*lowest + displacement > 0,
          "the forward of period {} is {:g}, and forward plus displacement must be positive: set "
          "displacement above {:g}",
          lowest - forwards.begin(), *lowest, 0 - *lowest);

  for (const double value : given.volatility) {
    require(value >= 0 && value <= max_volatility, "volatility is {}; it must be from 0 to {}", value,
            max_volatility);
  }
  volatility_by_slot =
      at_full_length(given.volatility, periods - 1, "volatility", "count of periods left, 1 to periods - 1");
}

GridTrade place_on_grid(const Model& model, const Trade& trade) {
  require(trade.expiry >= 0, "trade '{}': expiry is {}; it must be 0 or more years", trade.id, trade.expiry);
  require(trade.tenor > 0, "trade '{}': tenor is {}; it must be a positive number of years", trade.id,
          trade.tenor);
  require(std::abs(trade.strike.value_or(0)) <= max_rate, "trade '{}': strike is {}, which is no rate",
          trade.id, trade.strike.value_or(0));
  require(std::abs(trade.notional) <= max_notional, "trade '{}': notional is {}; its size must be at most {}",
          trade.id, trade.notional, max_notional);
  const int first = grid_index(model, trade.expiry, trade.id, "expiry");
  const int last = grid_index(model, trade.expiry + trade.tenor, trade.id, "end (expiry + tenor)");
  require(last > first, "trade '{}': a tenor of {} covers no period", trade.id, trade.tenor);

  const bool sided = trade.type == TradeType::swaption || trade.type == TradeType::swap;
  const bool pays_fixed = sided ? trade.side == Side::payer : trade.type == TradeType::cap;
  return {.type = trade.type,
          .direction = pays_fixed ? 1.0 : -1.0,
          .first = first,
          .last = last,
          .strike = trade.strike ? *trade.strike : forward_par_rate(model, first, last),
          .notional = trade.notional};
}

std::vector<std::string> suspicious_input(const LiborMarketModel& given, const Model& model,
                                          std::span<const Trade> book) {
  std::vector<std::string> warnings;
  const auto check_decimal = [&](std::string_view what, double value, double usual_limit) {
    if (std::abs(value) < usual_limit) return false;
    warnings.push_back(fmt::format("{0} is {1:g}, which is read as {2:g}%; for {1:g}% write {3:g}", what,
                                   value, 100 * value, value / 100));
    return true;
  };
  check_decimal("a forward", std::ranges::max(model.forwards), 0.5);
  if (model.periods > 1) check_decimal("volatility", std::ranges::max(model.volatility_by_slot), 3);
  for (const Trade& trade : book) {
    if (check_decimal(fmt::format("trade '{}': strike", trade.id), trade.strike.value_or(0), 0.5)) break;
  }
  if (model.factors > 1 && model.correlation_decay == 0) {
    warnings.emplace_back(
        "with correlation_decay = 0 the forwards move as one, so only the first factor counts");
  }
  if (model.factors == 1 && model.correlation_decay > 0) {
    warnings.emplace_back("correlation_decay has no effect with one factor");
  }
  if (given.curve) {
    const Curve::Pillar& last = given.curve->pillars().back();
    const auto beyond = std::ranges::find_if(
        book, [&](const Trade& trade) { return trade.expiry + trade.tenor > last.time + grid_tolerance; });
    if (beyond != book.end()) {
      warnings.push_back(
          fmt::format("trade '{}' runs past the curve's last quote, {}; the last forward rate is held flat",
                      beyond->id, last.label));
    }
  }
  return warnings;
}

}  // namespace gridstride::finance
