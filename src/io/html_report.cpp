#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "finance/calendar.hpp"
#include "finance/lmm_model.hpp"
#include "io/charts.hpp"
#include "io/html.hpp"
#include "io/price_tables.hpp"
#include "io/reports.hpp"
#include "io/run_report.hpp"

namespace gridstride::io {
namespace {

using html::section;

std::string summary(const PriceJob& job, const PriceResult& result, const std::string& machine) {
  std::vector<Figure> figures{{"Book price", result.price}};
  if (const auto& delta = result.greeks.parallel_delta) figures.push_back({"DV01", per_basis_point(*delta)});
  if (const auto& vega = result.greeks.parallel_vega)
    figures.push_back({"Vega per bp", per_basis_point(*vega)});
  return html_summary(run_summary(job, result, machine), result.run, figures, result.warnings);
}

std::string curve_section(const LiborMarketModel& given) {
  std::vector<double> times{0};
  std::vector<double> logs{0};  // of the discount factors, negated
  if (given.curve) {
    for (const Curve::Pillar& pillar : given.curve->pillars()) {
      times.push_back(pillar.time);
      logs.push_back(-std::log(pillar.discount));
    }
  } else {
    const finance::Model model(given);
    times = model.times;
    for (int i = 0; i < model.periods; ++i)
      logs.push_back(logs.back() + std::log1p(model.accruals[i] * model.forwards[i]));
  }
  html::Series zero{"Zero rate", {}};
  html::Series forward{"Forward rate", {}};
  for (std::size_t k = 1; k < times.size(); ++k) {
    const double rate = 100 * (logs[k] - logs[k - 1]) / (times[k] - times[k - 1]);
    forward.points.insert(forward.points.end(), {{times[k - 1], {rate}}, {times[k], {rate}}});
    if (k == 1) zero.points.push_back({0, {rate}});
    zero.points.push_back({times[k], {100 * logs[k] / times[k]}});
  }
  return section(
      "Curve", (given.curve ? curve_name(*given.curve) : "The job's forwards") + ", continuously compounded.",
      html::line_chart({"Years"}, {"%"}, {zero, forward}));
}

/// `fill(k, cell)` gives the value and texts for quote k.
template <class Fill>
std::string quote_map(const std::vector<SwaptionQuote>& quotes, double least_scale, const Fill& fill) {
  std::set<double> tenors;
  std::vector<html::Cell> cells;
  double scale = least_scale;
  for (const SwaptionQuote& quote : quotes) {
    tenors.insert(quote.tenor);
    html::Cell& cell = cells.emplace_back(
        html::Cell{finance::tenor_label(quote.expiry), finance::tenor_label(quote.tenor), 0, {}, {}});
    fill(cells.size() - 1, cell);
    scale = std::max(scale, std::abs(cell.value));
  }
  std::vector<std::string> columns(tenors.size());
  std::ranges::transform(tenors, columns.begin(), [](double years) { return finance::tenor_label(years); });
  return html::heat_map("Expiry \\ tenor", columns, cells, scale);
}

std::string calibration_section(const Calibration& fit) {
  constexpr double full_colour_bp = 3;
  return section(
      "Calibration", fit_summary(fit) + " Each cell is model less market, in bp of normal volatility.",
      quote_map(fit.quotes, full_colour_bp, [&](std::size_t k, html::Cell& cell) {
        cell.value = 1e4 * (fit.fitted[k] - fit.quotes[k].volatility);
        cell.text = fmt::format("{:.1f}", (std::round(10 * cell.value) / 10) + 0.0);
        cell.tooltip =
            fmt::format("market {:.2f}, model {:.2f}", 1e4 * fit.quotes[k].volatility, 1e4 * fit.fitted[k]);
      }));
}

std::string vega_map(const Calibration& fit, const std::vector<QuoteRisk>& risks) {
  double largest = 0;
  for (const QuoteRisk& quote : risks)
    largest = std::max(largest, std::abs(per_basis_point(quote.risk).value));
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(largest))), 0, 8);
  return quote_map(fit.quotes, largest, [&](std::size_t k, html::Cell& cell) {
    const Estimate vega = per_basis_point(risks[k].risk);
    const auto [value, error] = rounded(vega);
    cell.value = vega.value;
    cell.text = std::abs(vega.value) < 0.5 * std::pow(10, -decimals)
                    ? ""
                    : fmt::format("{:.{}f}", vega.value, decimals);
    cell.tooltip = fmt::format("{} ± {}", value, error);
  });
}

std::string risk_sections(const PriceJob& job, const RateGreeks& greeks) {
  std::string text;
  if (const auto deltas = delta_ladder(job, greeks); !deltas.empty()) {
    text += section("Curve risk", "The change in price for a rise of one basis point in each rate.",
                    html::bar_chart(job.model.curve ? "Curve quote" : "Forward (years)", "DV01", deltas));
  }
  if (const auto vegas = vega_ladder(greeks); !vegas.empty()) {
    const auto& fit = job.model.calibration;
    text += section(
        "Volatility risk",
        fit ? "The change in price for a rise of one basis point in each quoted normal volatility: the "
              "largest, then all."
            : "The change in price for a rise of one basis point in each of the model's volatilities.",
        html::bar_chart(fit ? "Swaption" : "Periods left", "Vega", vegas) +
            (fit ? vega_map(*fit, greeks.vol_quotes) : ""));
  }
  return text;
}

std::string ladder_section(const PriceResult& result) {
  html::Series changes;
  for (const LadderRung& rung : result.ladder) changes.points.push_back({1e4 * rung.shift, rung.change});
  return section(
      "Parallel shifts",
      "The book repriced on the same draws. Gamma is the change in DV01 for each basis point.",
      html::line_chart({"Shift (bp)"}, {"Price change"}, {changes}) + html::table(shift_rows(result)));
}

}  // namespace

std::string html_report(const PriceJob& job, const PriceResult& result, const std::string& machine) {
  std::string body = summary(job, result, machine) + curve_section(job.model);
  if (!job.market_lines.empty()) {
    body += section("Market lines",
                    "What became of the lines in ORE's files. Those of other currencies, indices, days and "
                    "strikes are skipped.",
                    html::table(market_line_rows(job.market_lines)));
  }
  if (job.model.calibration) body += calibration_section(*job.model.calibration);
  body += risk_sections(job, result.greeks);
  if (!result.ladder.empty()) body += ladder_section(result);
  body += html_convergence(result.convergence);
  body += section("Trades", fmt::format("{} in the book.", result.trades.size()),
                  html::table(trade_rows(result)));
  return html::page(job.model.curve ? "Risk on " + curve_name(*job.model.curve) : "Risk report", body);
}

}  // namespace gridstride::io
