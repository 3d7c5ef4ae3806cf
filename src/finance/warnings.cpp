#include "finance/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "finance/swaption_fit.hpp"

namespace gridstride::finance {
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
                           std::span<const Position> positions, std::vector<std::string>& warnings) {
  constexpr double slack = 1;  // year
  double last_expiry = 0;
  double last_end = 0;
  for (const SwaptionQuote& quote : fit.quotes) {
    last_expiry = std::max(last_expiry, quote.expiry);
    last_end = std::max(last_end, quote.expiry + quote.tenor);
  }
  const auto beyond = std::ranges::find_if(positions, [&](const Position& position) {
    return position.exercise != Exercise::always &&
           (position.rights.back().time > last_expiry + slack || position.end > last_end + slack);
  });
  if (beyond == positions.end()) return;
  warnings.push_back(
      fmt::format("trade '{}' reaches beyond the swaption quotes, which expire by {:g} years and end by "
                  "{:g}; its volatility is extrapolated",
                  book[beyond - positions.begin()].id, last_expiry, last_end));
}

}  // namespace

bool warn_if_percent(std::string_view what, double value, double usual_limit,
                     std::vector<std::string>& warnings) {
  if (std::abs(value) < usual_limit) return false;
  warnings.push_back(fmt::format("{0} is {1:g}, which is read as {2:g}%; for {1:g}% write {3:g}", what, value,
                                 100 * value, value / 100));
  return true;
}

void warn_of_slips(const LiborMarketModel& given, const Model& model, std::span<const Trade> book,
                   std::span<const Position> positions, std::vector<std::string>& warnings) {
  warn_if_percent("a forward", std::ranges::max(model.forwards), 0.5, warnings);
  if (!given.volatility.empty())
    warn_if_percent("volatility", std::ranges::max(given.volatility), 3, warnings);
  for (const Trade& trade : book) {
    if (warn_if_percent(fmt::format("trade '{}': strike", trade.id), trade.strike.value_or(0), 0.5, warnings))
      break;
  }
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
  if (given.calibration) warn_of_extrapolation(*given.calibration, book, positions, warnings);
  if (!given.curve) return;
  warn_of_fixings(*given.curve, given.fixings, warnings);
  constexpr double week = 0.02;
  const Curve::Pillar& last = given.curve->pillars().back();
  const auto beyond = std::ranges::find_if(
      positions, [&](const Position& position) { return position.end > last.time + week; });
  if (beyond != positions.end()) {
    warnings.push_back(
        fmt::format("trade '{}' runs past the curve's last quote, {}; the last forward rate is held flat",
                    book[beyond - positions.begin()].id, last.label));
  }
}

}  // namespace gridstride::finance
