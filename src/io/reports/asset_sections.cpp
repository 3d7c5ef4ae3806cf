/// The parts of a price's page that show an equity market and the risk to it.
#include <algorithm>

#include "io/pages/charts.hpp"
#include "io/pages/heat_maps.hpp"
#include "io/reports/price_report.hpp"
#include "io/reports/surface_report.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

/// Returns the values of the Greek of that name and asset. There are none if the book lacks it.
std::span<const Estimate> greek_values(const finance::GreekLists& greeks, std::string_view name,
                                       std::optional<int> asset = {}) {
  const auto list = std::ranges::find_if(
      greeks, [&](const finance::GreekList& each) { return each.name == name && each.asset == asset; });
  return list == greeks.end() ? std::span<const Estimate>() : list->values;
}

/// Returns the table of the Greeks that are one number and belong to that asset, or to none.
Rows single_greek_rows(const finance::GreekLists& greeks, std::optional<int> asset) {
  finance::PositionValue part;
  std::ranges::copy_if(greeks, std::back_inserter(part.greeks), [&](const finance::GreekList& list) {
    return list.is_one_number() && list.asset == asset;
  });
  return total_rows(part, nullptr);
}

html::MapCell pair_cell(const EquityMarket& market, int row, int column) {
  return {{row, column},
          {printable(market.assets[row].name), printable(market.assets[column].name), 0, {}, {}}};
}

/// Draws a Greek of each pair of assets as a symmetric matrix, with `diagonal` for those that have one. Each
/// is multiplied by 0.01, and by the `scales` of its two assets.
std::string pair_map(const EquityMarket& market, std::span<const Estimate> pairs,
                     std::span<const Estimate> diagonal, std::span<const double> scales) {
  if (pairs.empty()) return {};
  std::vector<html::PlacedRisk> risks;
  const auto add = [&](int row, int column, const Estimate& greek) {
    risks.emplace_back(pair_cell(market, row, column), scaled(greek, 0.01 * scales[row] * scales[column]));
  };
  auto pair = pairs.begin();
  for (int first = 0; first < std::ssize(market.assets); ++first) {
    if (first < std::ssize(diagonal)) add(first, first, diagonal[first]);
    for (int second = first + 1; second < std::ssize(market.assets); ++second, ++pair) {
      add(first, second, *pair);
      add(second, first, *pair);
    }
  }
  double most_error = 0;
  for (const auto& [cell, risk] : risks) most_error = std::max(most_error, risk.error.value_or(0));
  return html::risk_map(html::error_note(most_error), "", risks);
}

/// Returns nothing if there is no content.
std::string optional_section(std::string_view title, std::string_view note, std::string_view content) {
  return content.empty() ? "" : html::section(title, note, content);
}

/// Returns a row for each asset, and a column for each Greek that any of them has.
Rows asset_greek_rows(const EquityMarket& market, const finance::GreekLists& greeks) {
  Rows rows{{"Asset"}};
  for (int k = 0; k < std::ssize(market.assets); ++k) {
    std::vector<std::string> row{printable(market.assets[k].name)};
    const Rows own = single_greek_rows(greeks, k);
    for (const std::vector<std::string>& greek : std::span(own).subspan(1)) {
      const std::size_t column = std::ranges::find(rows[0], greek[0]) - rows[0].begin();
      if (column == rows[0].size()) rows[0].push_back(greek[0]);
      row.resize(rows[0].size());
      row[column] = greek[1] + " ± " + greek[2];
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string greek_sections(const PriceReport& report, const EquityMarket& market) {
  const finance::PositionValue& book = report.value.book;
  if (book.greeks.empty()) return {};
  if (market.assets.size() == 1)
    return html::section("Greeks", units_note(report), html::table(total_rows(book, &market)));
  const Rows shared = single_greek_rows(book.greeks, std::nullopt);
  return html::section(
      "Greeks", units_note(report),
      html::table(asset_greek_rows(market, book.greeks)) +
          (shared.size() > 1 ? html::paragraph("Of the whole market:", "small") + html::table(shared) : ""));
}

std::string pair_sections(const PriceReport& report, const EquityMarket& market) {
  const finance::GreekLists& greeks = report.value.book.greeks;
  std::vector<Estimate> gammas;
  std::vector<double> spots;
  for (int k = 0; k < std::ssize(market.assets); ++k) {
    std::ranges::copy(greek_values(greeks, "gamma", k), std::back_inserter(gammas));
    spots.push_back(market.assets[k].spot);
  }
  const std::vector<double> ones(spots.size(), 1);
  return optional_section("Gamma and cross-gamma",
                          "In cash, so that assets compare: the change in one asset's delta, times its spot, "
                          "for a rise of 1% "
                          "in another's spot or in its own.",
                          pair_map(market, greek_values(greeks, "cross_gamma"), gammas, spots)) +
         optional_section(
             "Correlation risk",
             fmt::format("The change in {} for a rise of 0.01 in one pair's correlation.", report.subject),
             pair_map(market, greek_values(greeks, "correlation"), {}, ones));
}

std::string vega_section(const PriceReport& report, const EquityMarket& market) {
  std::span greeks = greek_values(report.value.book.greeks, "vol_quotes");
  if (greeks.empty()) return {};
  std::string maps;
  for (const FittedAsset& fitted : fitted_assets(market)) {
    maps += vega_map(fitted, greeks.first(fitted.fit.quotes.size()));
    greeks = greeks.subspan(fitted.fit.quotes.size());
  }
  return optional_section(
      "Vega by expiry and strike",
      fmt::format("The change in {} if every quote of a bucket rises by one volatility point, and the "
                  "model is fitted again. A quote counts in the column that is nearest to its strike.",
                  report.subject),
      maps);
}

std::string curve_risk_section(const PriceReport& report, const EquityMarket& market) {
  for (const RiskLadder& ladder : equity_risk_ladders(report.value.book.greeks, market, Curve::max_quotes)) {
    if (ladder.by != "Curve quote") continue;
    return html::section(
        "Curve risk",
        fmt::format("The change in {} for a rise of one basis point in each rate.", report.subject),
        html::bar_chart(std::string(ladder.by), std::string(ladder.measure), ladder.risks));
  }
  return {};
}

std::string ladder_section(std::string_view title, std::string_view axis, std::span<const EquityRung> ladder,
                           const Rows& rows) {
  if (ladder.empty()) return {};
  html::Series changes{"", {{0, {0}}}};
  for (const auto& [shift, change] : ladder) changes.points.push_back({100 * shift, change});
  std::ranges::sort(changes.points, {}, &html::Point::x);
  return html::section(title, "The book repriced on the same draws.",
                       html::line_chart({std::string(axis)}, {"Price change"}, {changes}) +
                           html::details("Figures", html::table(rows)));
}

}  // namespace

std::string asset_risk_sections(const PriceReport& report, const EquityMarket& market) {
  return greek_sections(report, market) + pair_sections(report, market) + vega_section(report, market) +
         curve_risk_section(report, market);
}

std::string asset_sections(const PriceReport& report, const EquityMarket& market) {
  const finance::BookValue& value = report.value;
  std::string text = asset_risk_sections(report, market) +
                     ladder_section("Spot ladder", "Move of every spot (%)", value.spot_ladder,
                                    spot_shift_rows(value.spot_ladder)) +
                     ladder_section("Volatility ladder", "Move of every volatility (points)",
                                    value.volatility_ladder, volatility_shift_rows(value.volatility_ladder));
  for (const FittedAsset& fitted : fitted_assets(market)) text += surface_sections(fitted);
  return text;
}

}  // namespace gridstride::io
