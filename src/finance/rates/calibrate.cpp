#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/require.hpp"
#include "finance/rates/swaption_fit.hpp"
#include "gridstride/calibration.hpp"
#include "gridstride/rates.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace {

using namespace finance;
using namespace finance::rates;

constexpr double max_normal_volatility = 0.2;

const Curve& dated_curve(const LiborMarketModel& model) {
  if (!model.curve || !is_dated(model)) refuse("calibration needs a curve of overnight swaps, with an index");
  return *model.curve;
}

/// Checks and sorts the quotes, and drops those that end after `reach`. Returns the last payment time kept.
double choose_quotes(const Calendar& calendar, double reach, std::vector<SwaptionQuote>& quotes,
                     std::vector<std::string>& warnings) {
  require(!quotes.empty() && quotes.size() <= max_swaption_quotes,
          "calibration needs from 1 to {} swaption quotes, not {}", max_swaption_quotes, quotes.size());
  for (const SwaptionQuote& quote : quotes) {
    require(quote.expiry > 0 && quote.tenor > 0,
            "a swaption quote has expiry {} and tenor {}; both must be positive", quote.expiry, quote.tenor);
    require(quote.volatility > 0 && quote.volatility <= max_normal_volatility,
            "the {} volatility is {}; a normal volatility is a positive decimal, such as 0.0085",
            quote.label(), quote.volatility);
  }
  const auto key = [](const SwaptionQuote& quote) { return std::pair(quote.expiry, quote.tenor); };
  std::ranges::sort(quotes, {}, key);
  if (const auto twin = std::ranges::adjacent_find(quotes, {}, key); twin != quotes.end())
    refuse("{} is quoted twice", twin->label());

  double horizon = 0;
  const auto left_out = std::erase_if(quotes, [&](const SwaptionQuote& quote) {
    const double end = located(quote.label(), [&] {
      return quoted_swap(calendar, calendar.expiry({quote.expiry}), quote.tenor).annuity.back().time;
    });
    if (end <= reach) horizon = std::max(horizon, end);
    return end > reach;
  });
  require(!quotes.empty(), "every swaption quote ends after the model's last period, at {:g} years", reach);
  if (left_out > 0)
    warnings.push_back(
        fmt::format("{} swaption quotes end after the model's last period, at {:g} years, and are left out",
                    left_out, reach));
  return horizon;
}

/// Returns the ends of the calendar intervals of constant volatility: each quoted expiry but the last, moved
/// to a grid point if one is within 10%. An end that comes very soon after the previous one is skipped.
std::vector<double> interval_ends(const std::vector<SwaptionQuote>& quotes, double accrual) {
  std::vector<double> ends;
  for (const SwaptionQuote& quote : quotes) {
    const double on_grid = std::round(quote.expiry / accrual) * accrual;
    const double end = std::abs(on_grid - quote.expiry) < 0.1 * quote.expiry ? on_grid : quote.expiry;
    if (quote.expiry < quotes.back().expiry && end > 1.1 * (ends.empty() ? 0.015 : ends.back()))
      ends.push_back(end);
  }
  return ends;
}

void warn_of_a_poor_fit(const LiborMarketModel& model, const Calibration& fit,
                        std::vector<std::string>& warnings) {
  const Curve& curve = dated_curve(model);
  std::size_t worst = 0;
  const auto miss = [&](std::size_t k) { return 1e4 * std::abs(fit.fitted[k] - fit.quotes[k].volatility); };
  double variance = 0;
  for (std::size_t k = 0; k < fit.quotes.size(); ++k) {
    if (miss(k) > miss(worst)) worst = k;
    const SwaptionQuote& quote = fit.quotes[k];
    const double rate =
        std::log(curve.discount(quote.expiry) / curve.discount(quote.expiry + quote.tenor)) / quote.tenor;
    variance = std::max(variance, quote.expiry * std::pow(quote.volatility / (rate + model.displacement), 2));
  }
  if (1e4 * rms_miss(fit) > 2 || miss(worst) > 8) {
    warnings.push_back(
        fmt::format("the calibration is poor: it misses by {:.1f} bp root-mean-square, and {} by {:.1f} bp",
                    1e4 * rms_miss(fit), fit.quotes[worst].label(), miss(worst)));
  }
  if (variance > 1) {
    warnings.push_back(fmt::format(
        "with displacement = {:g} rates are very lognormal, and the calibration's formula loses accuracy; "
        "raise it, or check the fit with `gridstride calibrate`",
        model.displacement));
  }
}

}  // namespace

std::string SwaptionQuote::label() const {
  return fmt::format("{}x{}", tenor_label(expiry), tenor_label(tenor));
}

CalibrationResult calibrate(LiborMarketModel model, std::span<const SwaptionQuote> quotes, double smoothing) {
  const runtime::TraceRange range("gridstride::calibrate");
  const runtime::Stopwatch stopwatch;
  const Calendar calendar(dated_curve(model));
  model.calibration.reset();
  model.volatility = {0};
  Calibration fit{.volatility = {},
                  .times = {},
                  .times_left = {0, 0.5, 1, 2, 3, 4, 5, 7, 10, 15, 20, 25, 30},
                  .quotes = {quotes.begin(), quotes.end()},
                  .fitted = {},
                  .smoothing = smoothing,
                  .index = calendar.index(),
                  .date = calendar.today(),
                  .discounts = {}};
  std::vector<std::string> warnings;
  const Model grid(model, choose_quotes(calendar, Model(model).max_horizon(), fit.quotes, warnings));
  fit.times = interval_ends(fit.quotes, grid.accruals[0]);
  fit.discounts.resize(grid.times.size());

  double quoted = 0;
  for (const SwaptionQuote& quote : fit.quotes)
    quoted += quote.volatility / static_cast<double>(fit.quotes.size());
  const double level =
      (std::reduce(grid.forwards.begin(), grid.forwards.end()) / grid.periods) + model.displacement;
  fit.volatility.assign(fit.times.size() + 1,
                        std::vector(fit.times_left.size(), std::min(quoted / level, 1.0)));

  model.volatility.clear();
  const Calibration& solved = model.calibration.emplace(std::move(fit));
  fit_to_curve(model);
  warn_of_a_poor_fit(model, solved, warnings);
  return {std::move(model), std::move(warnings), stopwatch.seconds()};
}

double rms_miss(const Calibration& calibration) {
  double squares = 0;
  for (std::size_t k = 0; k < calibration.quotes.size(); ++k)
    squares += std::pow(calibration.fitted.at(k) - calibration.quotes[k].volatility, 2);
  return std::sqrt(squares / static_cast<double>(calibration.quotes.size()));
}

std::vector<Estimate> simulate_volatilities(Context& context, const LiborMarketModel& model,
                                            std::span<const SwaptionQuote> swaptions, Simulation simulation) {
  const Curve& curve = dated_curve(model);
  const Calendar calendar(curve);
  std::vector<Trade> book;
  for (const SwaptionQuote& quote : swaptions) {
    // At the money, Bachelier's price is annuity × volatility × √(t / 2π). Receivers have the thinner tail.
    const Date expiry = calendar.expiry({quote.expiry});
    const double annuity = present_value(curve, quoted_swap(calendar, expiry, quote.tenor).annuity);
    book.push_back({.id = quote.label(),
                    .side = Side::receiver,
                    .expiry = quote.expiry,
                    .tenor = quote.tenor,
                    .notional = std::sqrt(2 * std::numbers::pi / calendar.time(expiry)) / annuity});
  }
  simulation.greeks = Greeks::none;
  simulation.per_trade = false;
  simulation.ladder.clear();
  std::vector<Estimate> volatilities;
  for (const TradePrice& trade : price(context, model, book, simulation).trades)
    volatilities.push_back(trade.price);
  return volatilities;
}

}  // namespace gridstride
