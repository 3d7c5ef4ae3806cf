/// The report of `calibrate`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "finance/rates/fit/quote_checks.hpp"
#include "gridstride/calibration.hpp"
#include "io/reports/reports.hpp"
#include "io/reports/run_json.hpp"

namespace gridstride::io {
namespace {

using finance::rates::is_liquid;

/// A swaption quote beside the model's formula and, if it was simulated, its simulation.
struct FittedQuote {
  const SwaptionQuote* quote;
  double model;
  const Estimate* simulated;
};

/// Those at the money come first.
std::vector<FittedQuote> fitted_quotes(const Calibration& fit, std::span<const Estimate> simulated) {
  std::vector<FittedQuote> all;
  std::size_t next = 0;
  const auto add = [&](const SwaptionQuote& quote, double model, bool is_simulated) {
    all.push_back({&quote, model, is_simulated && !simulated.empty() ? &simulated[next++] : nullptr});
  };
  for (std::size_t k = 0; k < fit.quotes.size(); ++k) add(fit.quotes[k], fit.fitted[k], true);
  for (std::size_t k = 0; k < fit.smile.size(); ++k)
    add(fit.smile[k], fit.smile_fitted[k], is_liquid(fit.smile[k]));
  return all;
}

/// Returns the root-mean-square miss of the quotes at the money, or else of the liquid ones at every strike.
/// It returns nothing if there are none.
std::optional<double> miss_of(const std::vector<FittedQuote>& all, bool of_smile, bool by_simulation) {
  double squares = 0;
  int count = 0;
  if (of_smile && (all.empty() || all.back().quote->offset == 0)) return std::nullopt;
  for (const auto& [quote, model, simulated] : all) {
    if ((of_smile ? !is_liquid(*quote) : quote->offset != 0) || (by_simulation && simulated == nullptr))
      continue;
    squares += std::pow((by_simulation ? simulated->value : model) - quote->volatility, 2);
    ++count;
  }
  return count == 0 ? std::nullopt : std::optional(std::sqrt(squares / count));
}

std::string misses_text(const std::vector<FittedQuote>& all, bool by_simulation) {
  const std::string at_the_money =
      fmt::format("by {:.2f} bp root-mean-square", 1e4 * miss_of(all, false, by_simulation).value_or(0));
  const std::optional<double> of_smile = miss_of(all, true, by_simulation);
  return of_smile ? fmt::format("{} at the money, and their liquid smiles by {:.2f} bp", at_the_money,
                                1e4 * *of_smile)
                  : at_the_money;
}

std::string calibration_table(const Calibration& fit, const std::vector<FittedQuote>& all, bool simulates,
                              const Run& run) {
  Rows rows{{"Swaption", "Market", "Model", "Difference"}};
  if (simulates) rows[0].insert(rows[0].end(), {"Simulated", "Error"});
  const auto in_bp = [](double volatility) { return fmt::format("{:.2f}", 1e4 * volatility); };
  for (const auto& [quote, model, simulated] : std::span(all).first(fit.quotes.size())) {
    rows.push_back({quote->label(), in_bp(quote->volatility), in_bp(model),
                    fmt::format("{:+.2f}", 1e4 * (model - quote->volatility))});
    if (simulated != nullptr)
      rows.back().insert(rows.back().end(), {in_bp(simulated->value), in_bp(simulated->error.value_or(0))});
  }
  if (all.empty()) return fit_summary(fit) + '\n';
  std::string text = fmt::format("{}\nNormal volatilities in bp. {}\n", aligned(rows), fit_summary(fit));
  if (simulates) {
    text += fmt::format("Simulated with {} paths on {}, it misses {}.\n", grouped(std::to_string(run.paths)),
                        run.device, misses_text(all, true));
  }
  return fit.smile.empty() ? text : text + "--json also lists the quotes away from the money.\n";
}

}  // namespace

std::string fit_summary(const Calibration& fit) {
  std::string text = fit.quotes.empty() ? "With no swaption quotes, there is no model to simulate."
                                        : fmt::format("The model misses {} swaption quote{} {}.",
                                                      fit.quotes.size(), fit.quotes.size() == 1 ? "" : "s",
                                                      misses_text(fitted_quotes(fit, {}), false));
  if (!fit.caps.empty()) text += fmt::format(" Caps are valued by {} quotes of their own.", fit.caps.size());
  return text;
}

std::optional<double> smile_miss(const Calibration& fit) {
  return miss_of(fitted_quotes(fit, {}), true, false);
}

std::string calibration_report(Format format, const PriceJob& job, const Calibration& fit,
                               const std::vector<Estimate>& simulated, const Run& run,
                               const std::string& machine) {
  const std::vector<FittedQuote> all = fitted_quotes(fit, simulated);
  if (format == Format::table) return calibration_table(fit, all, !simulated.empty(), run);
  Json document{{"rms", rms_miss(fit)},
                {"simulated_rms", or_null(miss_of(all, false, true))},
                {"smile_rms", or_null(miss_of(all, true, false))},
                {"simulated_smile_rms", or_null(miss_of(all, true, true))},
                {"quotes", Json::array()},
                {"smile", Json::array()},
                {"arbitrages", fit.arbitrages},
                {"run", run_json(job.simulation, run, machine)}};
  for (const auto& [quote, model, own] : all) {
    Json& entry = document[quote->offset == 0 ? "quotes" : "smile"].emplace_back(
        Json{{"label", quote->label()},
             {"market", quote->volatility},
             {"model", model},
             {"difference", model - quote->volatility}});
    if (own != nullptr) entry["simulated"] = to_json(*own);
  }
  document["run"]["scheme"] = name_of(job.simulation.scheme);
  add_market_lines(document, job.market_lines);
  return result_json(std::move(document), job.warnings);
}

}  // namespace gridstride::io
