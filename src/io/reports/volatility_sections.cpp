/// The parts of a price's page that show volatility quotes: their fit, their smiles, and the risk to them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "finance/marks/swaption_cube.hpp"
#include "io/pages/charts.hpp"
#include "io/pages/heat_maps.hpp"
#include "io/reports/price_report.hpp"
#include "io/reports/reports.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

using html::MapCell;

MapCell swaption_cell(double expiry, double tenor) {
  return {{expiry, tenor}, {finance::tenor_label(expiry), finance::tenor_label(tenor), 0, {}, {}}};
}

/// Draws the smiles of the nodes that are nearest to some well-known ones.
std::string smile_charts(const Calibration& fit) {
  auto nodes = finance::cube_nodes(fit);
  std::erase_if(nodes, [](const auto& node) { return node.second.smile.empty(); });
  std::set<std::pair<double, double>> shown;
  for (const auto& wanted : {std::pair(1.0, 10.0), std::pair(5.0, 5.0), std::pair(10.0, 10.0)}) {
    const auto distance = [&](const auto& node) {
      return std::hypot(std::log(node.first.first / wanted.first),
                        std::log(node.first.second / wanted.second));
    };
    shown.insert(std::ranges::min_element(nodes, {}, distance)->first);
  }
  std::string charts;
  for (const auto& terms : shown) {
    const finance::CubeNode& node = nodes.at(terms);
    const std::string name = SwaptionQuote{terms.first, terms.second}.label();
    html::Series market{name + " market", {}, false};
    html::Series model{name + " model", {}};
    const auto add = [&](const SwaptionQuote& quote, double fitted) {
      if (std::abs(quote.offset) > 0.0301 && market.points.size() + node.smile.size() > 8) return;
      market.points.push_back({1e4 * quote.offset, {1e4 * quote.volatility}});
      if (fitted > 0) model.points.push_back({1e4 * quote.offset, {1e4 * fitted}});
    };
    if (const auto k = node.at_the_money) add(fit.quotes[*k], fit.fitted[*k]);
    for (const std::size_t k : node.smile) add(fit.smile[k], fit.smile_fitted[k]);
    std::ranges::sort(model.points, {}, &html::Point::x);
    if (!model.points.empty())
      charts += html::line_chart({"Strike less forward (bp)"}, {"Volatility (bp)"}, {market, model}, 150);
  }
  return charts;
}

}  // namespace

std::string calibration_sections(const Calibration& fit) {
  constexpr double full_colour_bp = 3;
  if (fit.quotes.empty()) return html::section("Calibration", fit_summary(fit), "");
  std::vector<MapCell> misses;
  for (std::size_t k = 0; k < fit.quotes.size(); ++k) {
    const SwaptionQuote& quote = fit.quotes[k];
    html::Cell& cell = misses.emplace_back(swaption_cell(quote.expiry, quote.tenor)).cell;
    cell.value = 1e4 * (fit.fitted[k] - quote.volatility);
    cell.text = fmt::format("{:.1f}", (std::round(10 * cell.value) / 10) + 0.0);
    cell.tooltip = fmt::format("market {:.2f}, model {:.2f}", 1e4 * quote.volatility, 1e4 * fit.fitted[k]);
  }
  std::string text = html::section(
      "Calibration",
      fit_summary(fit) + " Each cell is model less market at the money, in bp of normal volatility.",
      map_of("Expiry \\ tenor", std::move(misses), full_colour_bp));
  if (fit.smile.empty()) return text;
  return text +
         html::section("Smiles",
                       "Plain European options are valued by the market's quotes, and the rest in the model.",
                       smile_charts(fit));
}

std::string calibration_page(const Calibration& fit, const std::vector<std::string>& warnings) {
  return html::page("Swaption calibration", html::warnings(warnings) + calibration_sections(fit));
}

std::string quote_risk_maps(const Calibration& fit, std::span<const Estimate> greeks) {
  std::vector<Estimate> risks;
  for (const Estimate& greek : greeks) risks.push_back(per_basis_point(greek));
  using Risks = std::vector<html::PlacedRisk>;
  Risks level;
  Risks skew;
  Risks curvature;
  for (const auto& [terms, node] : finance::cube_nodes(fit)) {
    const MapCell cell = swaption_cell(terms.first, terms.second);
    if (node.at_the_money) level.emplace_back(cell, risks[*node.at_the_money]);
    if (node.smile.empty()) continue;
    double& tilt = skew.emplace_back(cell, Estimate{}).second.value;
    double& bend = curvature.emplace_back(cell, Estimate{}).second.value;
    for (const std::size_t k : node.smile) {
      const double percents = 100 * fit.smile[k].offset;
      tilt += percents * risks[fit.quotes.size() + k].value;
      bend += percents * percents * risks[fit.quotes.size() + k].value;
    }
  }
  std::map<std::optional<Index>, Risks> caps;
  for (std::size_t k = 0; k < fit.caps.size(); ++k) {
    const CapQuote& quote = fit.caps[k];
    const std::string strike = quote.strike ? fmt::format("{:g}%", 100 * *quote.strike) : "ATM";
    caps[quote.index].emplace_back(MapCell{{quote.maturity, quote.strike.value_or(-1)},
                                           {finance::tenor_label(quote.maturity), strike, 0, {}, {}}},
                                   risks[fit.quotes.size() + fit.smile.size() + k]);
  }
  std::string text =
      risk_map("At the money, where the whole smile moves with the quote:", "Expiry \\ tenor", level) +
      risk_map("Skew, where the smile rises by 1 bp for each 100 bp of strike above the money:",
               "Expiry \\ tenor", skew) +
      risk_map("Curvature, where it rises by 1 bp at 100 bp either side of the money, and as the square:",
               "Expiry \\ tenor", curvature);
  for (const auto& [index, own] : caps)
    text += risk_map(fmt::format("Caps on {}:", index_name(index.value_or(fit.index))), "Maturity \\ strike",
                     own);
  return text;
}

}  // namespace gridstride::io
