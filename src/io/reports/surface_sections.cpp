/// The parts of a page that show an asset's volatility surfaces, its fit, and the risk to its quotes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "finance/assets/market.hpp"
#include "io/pages/charts.hpp"
#include "io/pages/heat_maps.hpp"
#include "io/reports/surface_report.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

/// The columns of every map, in percent of the spot.
constexpr auto strike_percents =
    std::to_array<double>({50, 60, 70, 80, 85, 90, 95, 100, 105, 110, 115, 120, 130, 150});
constexpr std::string_view strike_corner = "Expiry \\ strike, of the spot";
constexpr std::size_t most_expiry_rows = 16;

/// Returns up to `most` of the items, spread evenly from the first to the last.
template <class Item>
std::vector<const Item*> evenly_spread(const std::vector<Item>& items, std::size_t most) {
  const std::size_t count = std::min(items.size(), most);
  std::vector<const Item*> kept(count);
  for (std::size_t k = 0; k < count; ++k)
    kept[k] = &items[count == 1 ? 0 : k * (items.size() - 1) / (count - 1)];
  return kept;
}

html::MapCell strike_cell(double expiry, const std::string& row, double percent) {
  return {{expiry, percent}, {row, fmt::format("{:g}%", percent), 0, {}, {}}};
}

/// Returns the bucket of a quote: the nearest column, in the row of its expiry or of a range of expiries.
html::MapCell bucket_of(const FittedAsset& fitted, const SurfaceFit::Quote& quote) {
  const double percent = std::ranges::min(strike_percents, {}, [&](double column) {
    return std::abs(column - (100 * quote.strike / fitted.asset.spot));
  });
  if (fitted.smiles.size() <= most_expiry_rows)
    return strike_cell(quote.expiry, finance::assets::expiry_label(fitted.market, quote.expiry), percent);
  // Each range ends at the most days that its tenor can have.
  constexpr std::array last_days{7, 14, 31, 62, 92, 184, 276, 366, 550, 731, 1096, 1827};
  constexpr std::array tenors{"0", "1W", "2W", "1M", "2M", "3M", "6M", "9M", "1Y", "18M", "2Y", "3Y", "5Y"};
  for (std::size_t k = 0; k < last_days.size(); ++k) {
    if (365 * quote.expiry < last_days[k] + 0.5)
      return strike_cell(last_days[k], fmt::format("{} to {}", tenors[k], tenors[k + 1]), percent);
  }
  return strike_cell(HUGE_VAL, "Beyond 5Y", percent);
}

/// Each cell's value is a volatility. The colours show how far it is from the median.
std::string volatility_map(std::vector<html::MapCell> cells) {
  if (cells.empty()) return {};
  const auto volatility = [](const html::MapCell& placed) { return placed.cell.value; };
  std::ranges::sort(cells, {}, volatility);
  const double median = volatility(cells[cells.size() / 2]);
  for (auto& [place, cell] : cells) {
    cell.text = fmt::format("{:.1f}", 100 * cell.value);
    cell.value = std::clamp(std::log2(cell.value / median), -1.0, 1.0);
  }
  return html::map_of(strike_corner, std::move(cells), 0.2);
}

std::string implied_volatility_map(const FittedAsset& fitted) {
  std::vector<html::MapCell> cells;
  for (const FittedAsset::Smile* smile : evenly_spread(fitted.smiles, most_expiry_rows)) {
    for (const double percent : strike_percents) {
      const double strike = fitted.asset.spot * percent / 100;
      const auto above = std::ranges::lower_bound(smile->quotes, strike, {}, &SurfaceFit::Quote::strike);
      if (above == smile->quotes.end() || strike < smile->quotes.front().strike) continue;
      const auto below = above->strike == strike ? above : above - 1;
      const double share = below == above ? 0 : (strike - below->strike) / (above->strike - below->strike);
      cells.push_back(strike_cell(smile->expiry, smile->label, percent));
      cells.back().cell.value = std::lerp(below->market, above->market, share);
    }
  }
  return volatility_map(std::move(cells));
}

std::string local_volatility_map(const FittedAsset& fitted, const LocalVolatility& local) {
  const finance::assets::Carry carry(fitted.market, fitted.asset);
  std::vector<html::MapCell> cells;
  for (const LocalVolatility::Slice* slice : evenly_spread(local.slices, most_expiry_rows)) {
    const double growth = std::exp(carry.log_growth(slice->end));
    for (const double percent : strike_percents) {
      const double pure = (fitted.asset.spot * percent / 100 / growth) - carry.escrow(slice->end);
      const double node = (std::log(pure / carry.pure_spot()) - slice->first) / slice->spacing;
      if (pure <= 0 || node < 0 || node >= LocalVolatility::nodes - 1) continue;
      const auto below = static_cast<int>(node);
      cells.push_back(
          strike_cell(slice->end, finance::assets::expiry_label(fitted.market, slice->end), percent));
      cells.back().cell.value =
          std::lerp(slice->volatilities[below], slice->volatilities[below + 1], node - below);
    }
  }
  return volatility_map(std::move(cells));
}

/// Draws the smiles of the expiries that are nearest to some well-known ones.
std::string fitted_smile_charts(const FittedAsset& fitted) {
  std::vector<const FittedAsset::Smile*> shown;
  for (const double wanted : {1.0 / 12, 0.5, 2.0}) {
    const auto distance = [&](const FittedAsset::Smile& smile) {
      return std::abs(std::log(smile.expiry / wanted));
    };
    const FittedAsset::Smile* nearest = &*std::ranges::min_element(fitted.smiles, {}, distance);
    if (shown.empty() || shown.back() != nearest) shown.push_back(nearest);
  }
  std::string charts;
  for (const FittedAsset::Smile* smile : shown) {
    html::Series market{smile->label + " market", {}, false};
    html::Series model{smile->label + " model", {}};
    for (const SurfaceFit::Quote& quote : smile->quotes) {
      market.points.push_back({quote.strike, {100 * quote.market}});
      model.points.push_back({quote.strike, {100 * quote.model}});
    }
    charts += html::line_chart({"Strike"}, {"Volatility (%)"}, {market, model}, 150);
  }
  return charts;
}

std::string miss_map(const FittedAsset& fitted) {
  constexpr double full_colour_points = 1;
  std::map<std::pair<double, double>, html::MapCell> worst;
  for (const SurfaceFit::Quote& quote : fitted.fit.quotes) {
    const html::MapCell bucket = bucket_of(fitted, quote);
    html::Cell& cell = worst.try_emplace(bucket.place, bucket).first->second.cell;
    const double miss = 100 * (quote.model - quote.market);
    if (std::abs(miss) < std::abs(cell.value)) continue;
    cell.value = miss;
    cell.text = fmt::format("{:.2f}", (std::round(100 * miss) / 100) + 0.0);
    cell.tooltip = fmt::format("{} at {:.9g}: market {:.2f}, model {:.2f}",
                               finance::assets::expiry_label(fitted.market, quote.expiry), quote.strike,
                               100 * quote.market, 100 * quote.model);
  }
  std::vector<html::MapCell> cells;
  for (const auto& [place, bucket] : worst) {
    html::Cell& cell = cells.emplace_back(bucket).cell;
    cell.value = std::clamp(cell.value, -full_colour_points, full_colour_points);
  }
  return html::map_of(strike_corner, std::move(cells), full_colour_points);
}

}  // namespace

std::string surface_sections(const FittedAsset& fitted) {
  std::string text = html::section(fitted.titled("Implied volatility"),
                                   "The market's volatilities in percent, read linearly between its quotes.",
                                   implied_volatility_map(fitted));
  if (const auto* local = std::get_if<LocalVolatility>(&fitted.asset.dynamics)) {
    text += html::section(fitted.titled("Local volatility"),
                          "The model's volatility in percent at each price, just before each date.",
                          local_volatility_map(fitted, *local));
  }
  text += html::section(
      fitted.titled("Fit"), fmt::format("{} {}", fitted.summary(), miss_note),
      fitted_smile_charts(fitted) +
          html::paragraph("Model less market in volatility points, for the worst quote of each bucket:") +
          miss_map(fitted) +
          html::details("Forwards and misses by expiry", html::table(fitted.expiry_rows())));
  const std::size_t count = fitted.fit.left_out.size();
  if (count == 0) return text;
  const std::string table = html::table(fitted.left_out_rows(count));
  return text + html::section(fitted.titled("Quotes left out"),
                              fmt::format("The fit leaves out {}.", grouped(std::to_string(count))),
                              count > 20 ? html::details("All of them", table) : table);
}

std::string vega_map(const FittedAsset& fitted, std::span<const Estimate> greeks) {
  constexpr double point = 0.01;
  std::map<std::pair<double, double>, html::PlacedRisk> sums;
  // However its quotes' errors are correlated, a bucket's error is at most their sum.
  std::map<std::pair<double, double>, double> errors;
  double most_error = 0;
  for (std::size_t k = 0; k < greeks.size(); ++k) {
    const html::MapCell bucket = bucket_of(fitted, fitted.fit.quotes[k]);
    sums.try_emplace(bucket.place, bucket, Estimate{}).first->second.second.value += point * greeks[k].value;
    most_error = std::max(most_error, errors[bucket.place] += point * greeks[k].error.value_or(0));
  }
  std::vector<html::PlacedRisk> risks;
  risks.reserve(sums.size());
  for (const auto& [place, risk] : sums) risks.push_back(risk);
  const std::string note = html::error_note(most_error);
  return html::risk_map(note.empty() ? printable(fitted.asset.name) : fitted.titled(note), strike_corner,
                        risks);
}

std::string surface_page(const SurfaceReport& report) {
  std::string body = html::warnings(report.warnings);
  for (const FittedAsset& fitted : fitted_assets(report.market, report.simulated))
    body += surface_sections(fitted);
  return html::page("Equity calibration", body);
}

}  // namespace gridstride::io
