#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/rates/fit/model_formula.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "finance/rates/fit/smile_fit.hpp"
#include "finance/rates/fit/surface_fit.hpp"
#include "gridstride/calibration.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/threads.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace {

using namespace finance;
using namespace finance::rates;

/// Drops the swaptions that end after `reach`, and returns the last payment time of the rest.
double keep_within(const Curve& curve, double reach, Calibration& fit, std::vector<std::string>& warnings) {
  double horizon = 0;
  std::size_t left_out = 0;
  std::map<std::pair<double, double>, double> ends;
  for (std::vector<SwaptionQuote>* quotes : {&fit.quotes, &fit.smile}) {
    left_out += std::erase_if(*quotes, [&](const SwaptionQuote& quote) {
      double& end = ends[{quote.expiry, quote.tenor}];
      if (end == 0)
        end = quoted_swaption(curve, fit.swaption_index.value_or(fit.index), quote).annuity.back().time;
      if (end <= reach) horizon = std::max(horizon, end);
      return end > reach;
    });
  }
  require(!fit.quotes.empty(), "every swaption quote ends after the model's last period, at {:g} years",
          reach);
  if (left_out > 0) {
    warnings.push_back(
        fmt::format("{} swaption quotes end after the model's last period, at {:g} years, and are left out",
                    left_out, reach));
  }
  return horizon;
}

void warn_of_a_poor_fit(const Curve& curve, double displacement, const Calibration& fit,
                        std::vector<std::string>& warnings) {
  std::size_t worst = 0;
  const auto miss = [&](std::size_t k) { return 1e4 * std::abs(fit.fitted[k] - fit.quotes[k].volatility); };
  double variance = 0;
  for (std::size_t k = 0; k < fit.quotes.size(); ++k) {
    if (miss(k) > miss(worst)) worst = k;
    const SwaptionQuote& quote = fit.quotes[k];
    const double rate =
        std::log(curve.discount(quote.expiry) / curve.discount(quote.expiry + quote.tenor)) / quote.tenor;
    variance = std::max(variance, quote.expiry * std::pow(quote.volatility / (rate + displacement), 2));
  }
  if (1e4 * rms_miss(fit) > 2 || miss(worst) > 8) {
    warnings.push_back(
        fmt::format("the calibration is poor: it misses by {:.1f} bp root-mean-square, and {} by {:.1f} bp",
                    1e4 * rms_miss(fit), fit.quotes[worst].label(), miss(worst)));
  }
  if (variance > 1 && fit.skew.values.empty()) {
    warnings.push_back(fmt::format(
        "with displacement = {:g} rates are very lognormal, and the calibration's formula loses accuracy; "
        "raise it, or check the fit with `gridstride calibrate`",
        displacement));
  }
}

}  // namespace

std::string SwaptionQuote::label() const {
  return fmt::format("{}x{}{}", tenor_label(expiry), tenor_label(tenor),
                     offset == 0 ? "" : fmt::format(" {:+g}bp", 1e4 * offset));
}

std::string CapQuote::label() const {
  return fmt::format("{}{}cap {} {}", index ? conventions_of(*index).name : "", index ? " " : "",
                     tenor_label(maturity), strike ? fmt::format("{:g}%", 100 * *strike) : "ATM");
}

CalibrationResult calibrate(LiborMarketModel model, const VolatilityQuotes& quotes,
                            const CalibrationOptions& options) {
  const runtime::TraceRange range("gridstride::calibrate");
  const runtime::Stopwatch stopwatch;
  if (!model.curve || !is_dated(model)) refuse("calibration needs a curve of overnight swaps, with an index");
  const Curve& curve = *model.curve;
  const Calendar calendar(curve);
  model.volatility.clear();
  Calibration& fit = model.calibration.emplace();
  fit.smoothing = options.smoothing;
  fit.index = calendar.index();
  fit.date = calendar.today();
  if (quotes.swaption_index != fit.index) fit.swaption_index = quotes.swaption_index;
  for (const SwaptionQuote& quote : quotes.swaptions)
    (quote.offset == 0 ? fit.quotes : fit.smile).push_back(quote);
  fit.caps = quotes.caps;
  for (CapQuote& quote : fit.caps) quote.index = quote.index.value_or(fit.index);
  sort_quotes(fit);
  check_quotes(curve, fit);
  std::vector<std::string> warnings;
  take_out_arbitrages(model, fit, warnings);
  check_quotes(curve, fit);

  if (!fit.quotes.empty()) {
    // Only the grid of this model matters, and it must take any forwards.
    const LiborMarketModel plain{
        .periods = model.periods,
        .accrual = model.accrual,
        .curve = curve,
        .volatility = {0},
        .displacement = model.accrual.empty() ? 0 : std::min(0.5 / model.accrual[0], 1.0)};
    const double horizon = keep_within(curve, Model(plain).max_horizon(), fit, warnings);
    fit.discounts.resize(Model(plain, horizon).times.size(), 1);
    lay_out_smile(fit, model.accrual[0], options.fit_skew, options.stochastic_variance);
    lay_out_surface(fit, model.accrual[0], horizon);
    check_fit(model, fit);
    fit_to_curve(model, runtime::threads_or_cores(options.threads));
    warn_of_a_poor_fit(curve, model.displacement, fit, warnings);
  }
  return {std::move(model), std::move(warnings), stopwatch.seconds()};
}

CalibrationResult calibrate(LiborMarketModel model, std::span<const SwaptionQuote> quotes, double smoothing) {
  return calibrate(std::move(model), VolatilityQuotes{{quotes.begin(), quotes.end()}},
                   {.smoothing = smoothing, .fit_skew = false});
}

double rms_miss(const Calibration& calibration) {
  double squares = 0;
  for (std::size_t k = 0; k < calibration.quotes.size(); ++k)
    squares += std::pow(calibration.fitted.at(k) - calibration.quotes[k].volatility, 2);
  return std::sqrt(squares / std::max(static_cast<double>(calibration.quotes.size()), 1.0));
}

}  // namespace gridstride
