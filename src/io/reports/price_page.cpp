/// A price as an HTML page.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "finance/market/calendar.hpp"
#include "finance/rates/model.hpp"
#include "io/pages/charts.hpp"
#include "io/pages/html.hpp"
#include "io/reports/price_report.hpp"
#include "io/reports/reports.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

using html::section;

std::string curve_section(const LiborMarketModel& given) {
  std::vector<double> times{0};
  std::vector<double> logs{0};  // of the discount factors, negated
  if (given.curve) {
    for (const Curve::Pillar& pillar : given.curve->pillars()) {
      times.push_back(pillar.time);
      logs.push_back(-std::log(pillar.discount));
    }
  } else {
    const finance::rates::Model model(given);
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
  std::vector<html::Series> series{zero, forward};
  for (const Curve& projection : given.curve ? given.curve->projections() : std::vector<Curve>()) {
    html::Series& own = series.emplace_back(
        html::Series{index_name(projection.index().value_or(Index{})) + " zero rate", {}});
    for (const Curve::Pillar& pillar : projection.pillars())
      own.points.push_back({pillar.time, {-100 * std::log(pillar.discount) / pillar.time}});
  }
  return section(
      "Curve", (given.curve ? curve_name(*given.curve) : "The job's forwards") + ", continuously compounded.",
      html::line_chart({"Years"}, {"%"}, series));
}

std::string rates_sections(const PriceReport& report, const PriceJob& job) {
  const finance::BookValue& value = report.value;
  std::string text = curve_section(job.model) + market_line_section(job.market_lines);
  if (job.model.calibration) text += calibration_sections(*job.model.calibration);
  text += rates_risk_sections(report, job.model);
  if (value.ladder.empty()) return text;
  html::Series changes;
  for (const LadderRung& rung : value.ladder) changes.points.push_back({1e4 * rung.shift, rung.change});
  return text +
         section("Parallel shifts",
                 "The book repriced on the same draws. Gamma is the change in DV01 for each basis point.",
                 html::line_chart({"Shift (bp)"}, {"Price change"}, {changes}) +
                     html::table(shift_rows(value.ladder)));
}

std::string page_title(const PriceReport& report) {
  if (const PriceJob* rates = report.rates())
    return rates->model.curve ? "Risk on " + curve_name(*rates->model.curve) : "Risk report";
  return "Equity risk under " + model_names(std::get<EquityJob>(report.job));
}

}  // namespace

std::string summary_section(const PriceReport& report, const std::vector<QuoteRisk>& figures) {
  constexpr auto headlines =
      std::to_array<std::array<std::string_view, 2>>({{"parallel_delta", "DV01"},
                                                      {"parallel_vega", "Vega per bp"},
                                                      {"time_decay", "Time decay a day"},
                                                      {"spot", "Delta"},
                                                      {"gamma", "Gamma"},
                                                      {"volatility", "Vega"}});
  const finance::BookValue& value = report.value;
  const bool has_several_assets = report.market() != nullptr && report.market()->assets.size() > 1;
  std::string text;
  for (const auto& [name, figure] : figures) text += html::key_figure(name, figure);
  for (const auto& [greek, name] : headlines) {
    const auto list = std::ranges::find(value.book.greeks, greek, &finance::GreekList::name);
    if (list == value.book.greeks.end() || !list->is_one_number() || list->values.empty()) continue;
    if (list->asset && has_several_assets) continue;
    text += html::key_figure(name, list->form == finance::GreekList::Form::total
                                       ? per_basis_point(list->values[0])
                                       : list->values[0]);
  }
  return html::paragraph(run_summary(report), value.run.partial ? "warning" : "") + html::key_figures(text) +
         "<p>Figures are given with one standard error. Error bars reach two each way.</p>\n" +
         html::warnings(value.warnings);
}

std::string rates_risk_sections(const PriceReport& report, const LiborMarketModel& model) {
  const finance::GreekLists& greeks = report.value.book.greeks;
  const std::string change =
      fmt::format("The change in {} for a rise of one basis point in each ", report.subject);
  // There may be thousands of volatility quotes, so their chart has only the largest.
  const std::vector largest = risk_ladders(greeks, 20);
  const std::vector ladders = risk_ladders(greeks, SIZE_MAX);
  std::string text;
  for (std::size_t k = 0; k < ladders.size(); ++k) {
    const auto chart = [](const RiskLadder& ladder) {
      return html::bar_chart(std::string(ladder.by), std::string(ladder.measure), ladder.risks);
    };
    if (ladders[k].measure == "DV01") {
      text += section("Curve risk", change + "rate.", chart(ladders[k]));
    } else if (model.calibration) {
      text += section(
          "Volatility risk",
          change +
              "quoted normal volatility: the "
              "largest, then all.",
          chart(largest[k]) +
              quote_risk_maps(*model.calibration,
                              std::ranges::find(greeks, "vol_quotes", &finance::GreekList::name)->values));
    } else {
      text += section("Volatility risk", change + "of the model's volatilities.", chart(ladders[k]));
    }
  }
  return text;
}

std::string market_line_section(const std::vector<MarketLines>& lines) {
  if (lines.empty()) return {};
  return section(
      "Market lines",
      "What became of the lines in ORE's files. Those of other currencies, indices and days are skipped.",
      html::table(market_line_rows(lines)));
}

std::string convergence_section(const PriceReport& report) {
  html::Series values;
  for (const auto& [paths, value] : report.value.convergence)
    values.points.push_back({static_cast<double>(paths), value});
  if (values.points.empty()) return {};
  std::string axis(report.subject);
  axis[0] = static_cast<char>(std::toupper(axis[0]));
  return section("Convergence",
                 fmt::format("The book's {} from a growing share of the paths.", report.subject),
                 html::line_chart({"Paths", html::Scale::doublings}, {axis}, {values}));
}

std::string curve_page(const Curve& curve, const std::vector<MarketLines>& lines,
                       const std::vector<std::string>& warnings) {
  return html::page(curve_name(curve), html::warnings(warnings) + curve_section({.curve = curve}) +
                                           section("Pillars", "There is one for each quote that was used.",
                                                   html::table(pillar_rows(curve))) +
                                           market_line_section(lines));
}

std::string price_page(const PriceReport& report) {
  const finance::BookValue& value = report.value;
  std::string body = summary_section(report, {{"Book price", value.book.price}});
  if (const PriceJob* rates = report.rates()) {
    body += rates_sections(report, *rates);
  } else if (const EquityMarket* market = report.market()) {
    body += asset_sections(report, *market);
    if (market->curve) body += curve_section({.curve = market->curve});
    body += market_line_section(std::get<EquityJob>(report.job).market_lines);
  } else if (!value.book.greeks.empty()) {
    body += section("Greeks", units_note(report), html::table(total_rows(value.book, nullptr)));
  }
  body += convergence_section(report);
  body += section("Trades", grouped(std::to_string(value.trades.size())) + " in the book.",
                  html::table(trade_rows(value.trades)));
  body += expected_flow_section(value.trades);
  if (const Rows rows = figure_rows(value.trades); rows.size() > 1)
    body += section("Rates and volatilities", "These are of each trade's swap, on today's curves.",
                    html::table(rows));
  if (const Rows rows = trade_greek_rows(value.trades, report.market()); rows.size() > 1)
    body += section("Greeks by trade", "They add up to the book's.", html::table(rows));
  return html::page(page_title(report), body);
}

}  // namespace gridstride::io
