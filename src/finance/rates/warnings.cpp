#include "finance/rates/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "finance/pricing/percent_warning.hpp"
#include "finance/rates/swaption_fit.hpp"

namespace gridstride::finance::rates {
namespace {

void warn_of_fixings(const Curve& curve, const std::map<Date, double>& fixings,
                     std::vector<std::string>& warnings) {
  const auto after = fixings.lower_bound(curve.date().value_or(Date{}));
  if (after == fixings.begin()) return;
  const auto& [date, rate] = *std::prev(after);
  const double first_quote = curve.pillars().front().quote.rate;
  if (std::abs(rate - first_quote) < 0.02) return;
  warnings.push_back(
      fmt::format("the fixing of {} is read as {:g}%, but the curve starts at {:g}%; check the units of both",
                  iso(date), 100 * rate, 100 * first_quote));
}

void warn_of_extrapolation(const Calibration& fit, std::span<const Trade> book,
                           std::span<const Position> positions, GroupedWarnings& warnings) {
  constexpr double slack = 1;  // year
  double last_expiry = 0;
  double last_end = 0;
  for (const SwaptionQuote& quote : fit.quotes) {
    last_expiry = std::max(last_expiry, quote.expiry);
    last_end = std::max(last_end, quote.expiry + quote.tenor);
  }
  const std::string kind = fmt::format(
      "beyond the swaption quotes, which expire by {:g} years and end by {:g}, so the volatility is "
      "extrapolated",
      last_expiry, last_end);
  for (std::size_t t = 0; t < book.size(); ++t) {
    const Position& position = positions[t];
    if (position.exercise != Exercise::always &&
        (position.opportunities.back().time > last_expiry + slack || position.end > last_end + slack))
      warnings.add(book[t].id, kind);
  }
}

/// Warns of cash flows far before the first pillar or after the last, where the forward rate is held flat.
/// Pillars in the first three weeks say little about later months, so they do not count as the first.
void warn_of_unquoted_times(const Curve& curve, std::span<const Trade> book,
                            std::span<const Position> positions, GroupedWarnings& warnings) {
  constexpr double week = 0.02;
  constexpr double three_weeks = 0.055;
  constexpr double far = 0.3;
  const std::vector<Curve::Pillar>& pillars = curve.pillars();
  const Curve::Pillar& first =
      *std::ranges::lower_bound(pillars.begin(), pillars.end() - 1, three_weeks, {}, &Curve::Pillar::time);
  const auto is_early = [&](double time) { return time > three_weeks && time < first.time - far; };
  const auto has_early_flow = [&](const ExerciseOpportunity& opportunity) {
    return std::ranges::any_of(opportunity.flows, is_early, &CashFlow::time);
  };
  const std::string early = fmt::format(
      "a cash flow falls far before the curve's first pillar, {}, where the forward rate is held flat; add "
      "deposits, futures or shorter swaps",
      first.label);
  const std::string late =
      fmt::format("a cash flow falls past the curve's last quote, {}, where the forward rate is held flat",
                  pillars.back().label);
  for (std::size_t t = 0; t < book.size(); ++t) {
    const Position& position = positions[t];
    const bool starts_early = position.on_grid && book[t].expiry < first.time - (2 * far);
    if (starts_early || std::ranges::any_of(position.opportunities, has_early_flow))
      warnings.add(book[t].id, early);
    if (position.end > pillars.back().time + week) warnings.add(book[t].id, late);
  }
}

}  // namespace

void warn_of_suspect_input(const LiborMarketModel& given, const Model& model, std::span<const Trade> book,
                           std::span<const Position> positions, std::vector<std::string>& warnings) {
  warn_if_percent("a forward", std::ranges::max(model.forwards), 0.5, warnings);
  if (!given.volatility.empty())
    warn_if_percent("volatility", std::ranges::max(given.volatility), 3, warnings);
  if (model.factors > 1 && model.correlation_decay == 0) {
    warnings.emplace_back(
        "with correlation_decay = 0 the forwards move as one, so only the first factor counts");
  }
  if (model.factors == 1 && model.correlation_decay > 0)
    warnings.emplace_back("correlation_decay has no effect with one factor");
  if (given.calibration && !fitted_on_its_curve(given)) {
    warnings.push_back(fmt::format(
        "the model was calibrated on another curve, of {}; its volatilities are used as they are, "
        "and curve risk holds them fixed",
        iso(given.calibration->date)));
  }
  GroupedWarnings of_trades;
  for (const Trade& trade : book) {
    if (const double strike = trade.strike.value_or(0); std::abs(strike) >= 0.5)
      of_trades.add(
          trade.id, "the strike is a decimal, and is very large",
          fmt::format("it is read as {:g}%; for {:g}% write {:g}", 100 * strike, strike, strike / 100));
  }
  if (given.calibration) warn_of_extrapolation(*given.calibration, book, positions, of_trades);
  if (given.curve) warn_of_unquoted_times(*given.curve, book, positions, of_trades);
  of_trades.append_to(warnings);
  if (given.curve) warn_of_fixings(*given.curve, given.fixings, warnings);
}

}  // namespace gridstride::finance::rates
