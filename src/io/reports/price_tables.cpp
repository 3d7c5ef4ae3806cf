/// A price for people to read: the tables that the terminal and the page share, and the terminal's report.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "gridstride/equity_calibration.hpp"
#include "io/reports/largest.hpp"
#include "io/reports/price_report.hpp"
#include "io/reports/reports.hpp"
#include "io/text/dates.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

using finance::GreekList;
using finance::PositionValue;

std::string total_name(const GreekList& total) {
  return total.name == "parallel_delta" ? "DV01" : "Vega";
}

/// A closed form gets the estimate's decimals, and a column only in a table that has one.
void add_row(Rows& rows, std::vector<std::string> row, const Estimate& estimate, const Estimate* exact) {
  add_cells(row, estimate);
  if (exact != nullptr) {
    if (rows[0].size() == row.size()) rows[0].emplace_back("Closed form");
    row.push_back(rounded({exact->value, estimate.error})[0]);
  }
  rows.push_back(std::move(row));
}

/// To a trader, rho and theta are the Greeks by the rate and by time. Here they are Heston's parameters.
std::string greek_title(std::string_view name) {
  if (name == "time_decay") return "Time decay (a day)";
  if (name == "sticky_strike_delta") return "spot (sticky strike)";
  if (name == "rho") return "rho (Heston's correlation)";
  return name == "theta" ? "theta (Heston's long-run variance)" : std::string(name);
}

/// Puts an asset's name, if it has one, in front of a text.
std::string of_asset(std::string_view name, std::string_view text) {
  return name.empty() ? std::string(text) : fmt::format("{}: {}", printable(name), text);
}

void add_single_greeks(Rows& rows, const std::vector<std::string>& start, const PositionValue& value,
                       const EquityMarket* market) {
  for (std::size_t k = 0; k < value.greeks.size(); ++k) {
    const GreekList& list = value.greeks[k];
    if (list.form != GreekList::Form::single || list.values.empty()) continue;
    std::vector<std::string> row = start;
    row.push_back(of_asset(asset_name(list, market), greek_title(list.name)));
    add_row(rows, row, list.values[0], exact_greek(value, k));
  }
}

bool is_total(const GreekList& list) {
  return list.form == GreekList::Form::total && !list.values.empty();
}

/// Keeps up to `most` of the largest risks, and none that are only rounding.
std::vector<QuoteRisk> largest_risks(std::vector<QuoteRisk> risks, std::size_t most) {
  if (risks.empty()) return risks;
  const auto size = [](const QuoteRisk& quote) { return std::abs(quote.risk.value); };
  const double rounding = 1e-6 * size(std::ranges::max(risks, {}, size));
  std::erase_if(risks, [&](const QuoteRisk& quote) { return size(quote) <= rounding; });
  return largest<QuoteRisk>(risks, most, size);
}

/// Returns the book with the Greeks of only `most` assets: those whose delta is the largest sum of money.
PositionValue with_largest_assets(PositionValue book, const EquityMarket& market, std::size_t most) {
  finance::GreekLists deltas = book.greeks;
  std::erase_if(deltas, [](const GreekList& list) { return list.name != "spot" || list.values.empty(); });
  const std::vector kept = largest<GreekList>(deltas, most, [&](const GreekList& delta) {
    return std::abs(delta.values[0].value * market.assets.at(delta.asset.value_or(0)).spot);
  });
  for (GreekList& list : book.greeks) {
    if (list.asset && std::ranges::count(kept, list.asset, &GreekList::asset) == 0) list.values.clear();
  }
  return book;
}

Rows rung_rows(std::string_view heading, std::string_view unit, std::span<const EquityRung> ladder) {
  Rows rows{{std::string(heading), "Price change", "Error"}};
  for (const auto& [shift, change] : ladder)
    add_cells(rows.emplace_back(1, fmt::format("{:+g}{}", 100 * shift, unit)), change);
  return rows;
}

/// Returns a line for each fitted asset.
std::string surface_fit_lines(const EquityMarket& market) {
  std::string text;
  for (const Asset& asset : market.assets) {
    if (!asset.fit) continue;
    text += of_asset(
        asset.name, fmt::format("Fitted to {} quotes, with a root-mean-square miss of {:.3f} volatility "
                                "points; {} left out.\n",
                                grouped(std::to_string(asset.fit->quotes.size())), 100 * rms_miss(*asset.fit),
                                grouped(std::to_string(asset.fit->left_out.size()))));
  }
  return text;
}

std::string headline(const PriceReport& report) {
  const PositionValue& book = report.value.book;
  const auto [value, error] = rounded(book.price);
  const bool simulated =
      std::ranges::count(report.value.trades, Method::monte_carlo, &PositionValue::method) > 0;
  return fmt::format(
      "{}Book price{}: {} {}{}\n", report.value.run.partial ? "PARTIAL. " : "", priced_on(report), value,
      simulated ? fmt::format("± {} (one standard error)", error) : "(no trade needed simulation)",
      book.closed_form ? "; closed form " + rounded({book.closed_form->price.value, book.price.error})[0]
                       : "");
}

/// Returns a table for each scripted trade, or unless it is `full` the main dates of the first few. It sets
/// `cut` if it leaves anything out.
std::string expected_flow_tables(std::span<const PositionValue> trades, bool full, bool& cut) {
  const std::size_t most_trades = full ? SIZE_MAX : 3;
  const std::size_t most_dates = full ? SIZE_MAX : 8;
  std::string text;
  std::size_t scripts = 0;
  for (const PositionValue& trade : trades) {
    if (!has_expected_flows(trade)) continue;
    cut = cut || scripts >= most_trades || trade.expected_cash_flows.size() > most_dates;
    if (++scripts > most_trades) break;
    text += fmt::format("Expected cash flows of {}:\n{}\n", printable(trade.id),
                        aligned(expected_flow_rows(trade, most_dates)));
  }
  return text;
}

}  // namespace

Estimate scaled(const Estimate& greek, double scale) {
  return {scale * greek.value, greek.error ? std::optional(scale * *greek.error) : std::nullopt};
}

Estimate per_basis_point(const Estimate& greek, int order) {
  return scaled(greek, std::pow(1e-4, order));
}

std::vector<RiskLadder> risk_ladders(const finance::GreekLists& greeks, std::size_t most) {
  constexpr auto headings =
      std::to_array<std::array<std::string_view, 3>>({{"curve_quotes", "Curve quote", "DV01"},
                                                      {"forwards", "Forward (years)", "DV01"},
                                                      {"vol_quotes", "Volatility quote", "Vega"},
                                                      {"volatility", "Periods left", "Vega"}});
  std::vector<RiskLadder> ladders;
  for (const auto& [name, by, measure] : headings) {
    const auto list = std::ranges::find(greeks, name, &GreekList::name);
    if (list == greeks.end() || list->is_one_number() || list->values.empty() ||
        std::ranges::count(ladders, measure, &RiskLadder::measure) > 0)
      continue;
    std::vector<QuoteRisk> risks(list->values.size());
    for (std::size_t k = 0; k < risks.size(); ++k)
      risks[k] = {list->labels->at(k), per_basis_point(list->values[k])};
    ladders.push_back({by, measure, largest_risks(std::move(risks), most)});
  }
  std::erase_if(ladders, [](const RiskLadder& ladder) { return ladder.risks.empty(); });
  return ladders;
}

std::vector<RiskLadder> equity_risk_ladders(const finance::GreekLists& greeks, const EquityMarket& market,
                                            std::size_t most) {
  struct Kind {
    std::string_view name;
    std::string_view by;
    std::string_view measure;
    double scale;
  };
  constexpr auto kinds =
      std::to_array<Kind>({{"curve_quotes", "Curve quote", "DV01 per bp", 1e-4},
                           {"vol_quotes", "Volatility quote", "Vega per point", 1e-2},
                           {"local_volatility", "Local volatility", "Vega per point", 1e-2},
                           {"correlation", "Pair of assets", "Correlation risk", 1},
                           {"cross_gamma", "Pair of assets", "Cross-gamma", 1}});
  std::vector<RiskLadder> ladders;
  for (const auto& [name, by, measure, scale] : kinds) {
    std::vector<QuoteRisk> risks;
    for (const GreekList& list : greeks) {
      for (std::size_t k = 0; list.name == name && k < list.values.size(); ++k) {
        const std::string label = list.labels ? printable(list.labels->at(k)) : std::to_string(k);
        risks.push_back({of_asset(asset_name(list, &market), label), scaled(list.values[k], scale)});
      }
    }
    risks = largest_risks(std::move(risks), most);
    if (!risks.empty()) ladders.push_back({by, measure, std::move(risks)});
  }
  return ladders;
}

Rows total_rows(const PositionValue& book, const EquityMarket* market) {
  Rows rows{{"Greek", "Value", "Error"}};
  for (const GreekList& list : book.greeks) {
    if (is_total(list)) add_row(rows, {total_name(list)}, per_basis_point(list.values[0]), nullptr);
  }
  add_single_greeks(rows, {}, book, market);
  return rows;
}

Rows trade_rows(std::span<const PositionValue> trades) {
  const auto any = [&](const auto& has) { return std::ranges::any_of(trades, has); };
  const bool exact = any([](const PositionValue& trade) { return trade.closed_form.has_value(); });
  const bool bounded = any([](const PositionValue& trade) { return trade.upper.has_value(); });
  const bool on_grids =
      any([](const PositionValue& trade) { return trade.method == Method::finite_differences; });
  Rows rows{{"Trade", "Price", "Error"}};
  if (exact) rows[0].emplace_back("Closed form");
  if (bounded) rows[0].emplace_back("Upper bound");
  for (const GreekList& list : trades[0].greeks) {
    if (is_total(list)) rows[0].insert(rows[0].end(), {total_name(list), "Error"});
  }
  if (on_grids) rows[0].emplace_back("Method");
  for (const PositionValue& trade : trades) {
    std::vector<std::string>& row = rows.emplace_back(1, printable(trade.id));
    add_cells(row, trade.price);
    const auto beside_price = [&](double value) { return rounded({value, trade.price.error})[0]; };
    if (exact) row.push_back(trade.closed_form ? beside_price(trade.closed_form->price.value) : "");
    if (bounded) row.push_back(trade.upper ? beside_price(trade.upper->value) : "");
    for (const GreekList& list : trade.greeks) {
      if (is_total(list)) add_cells(row, per_basis_point(list.values[0]));
    }
    if (on_grids) row.emplace_back(name_of(trade.method));
  }
  return rows;
}

Rows figure_rows(std::span<const PositionValue> trades) {
  Rows rows{{"Trade", "Par rate", "Annuity per bp", "Normal volatility", "Method"}};
  for (const PositionValue& trade : trades) {
    const auto& [par_rate, annuity, volatility] = trade.figures;
    if (!par_rate || !annuity) continue;
    rows.push_back({printable(trade.id), fmt::format("{:.4f}%", 100 * *par_rate),
                    rounded({*annuity / 1e4, *annuity / 1e8})[0],
                    volatility ? fmt::format("{:.2f} bp", 1e4 * *volatility) : "",
                    std::string(name_of(trade.method))});
  }
  return rows;
}

Rows trade_greek_rows(std::span<const PositionValue> trades, const EquityMarket* market) {
  Rows rows{{"Trade", "Greek", "Value", "Error"}};
  for (const PositionValue& trade : trades) add_single_greeks(rows, {printable(trade.id)}, trade, market);
  return rows;
}

Rows shift_rows(std::span<const LadderRung> ladder) {
  Rows rows{{"Curve shift", "Price change", "Error", "DV01", "Error", "Gamma", "Error"}};
  for (const LadderRung& rung : ladder) {
    std::vector<std::string>& row =
        rows.emplace_back(1, rung.shift == 0 ? "None" : fmt::format("{:+g} bp", 1e4 * rung.shift));
    for (const Estimate& estimate :
         {rung.change, per_basis_point(rung.parallel_delta), per_basis_point(rung.gamma, 2)})
      add_cells(row, estimate);
  }
  return rows;
}

Rows spot_shift_rows(std::span<const EquityRung> ladder) {
  return rung_rows("Spot shift", "%", ladder);
}

Rows volatility_shift_rows(std::span<const EquityRung> ladder) {
  return rung_rows("Volatility shift (points)", "", ladder);
}

std::string model_names(const EquityJob& job) {
  // These are in the order of AssetDynamics, which starts as EquityModel does.
  constexpr auto names = std::to_array<std::string_view>({"Black-Scholes", "Heston", "local volatility"});
  if (!job.market) return std::string(names.at(job.model.index()));
  std::vector<std::string_view> used;
  for (const Asset& asset : job.market->assets) {
    const std::string_view name = names.at(asset.dynamics.index());
    if (!is_one_of(name, used)) used.push_back(name);
  }
  return fmt::to_string(fmt::join(used, " and "));
}

std::string market_summary(const PriceReport& report) {
  std::string text =
      std::visit([](const auto& job) { return market_lines_summary(job.market_lines); }, report.job);
  if (const PriceJob* rates = report.rates(); rates != nullptr && rates->model.calibration)
    text += fit_summary(*rates->model.calibration) + '\n';
  if (const EquityMarket* market = report.market()) text += surface_fit_lines(*market);
  return text;
}

std::string priced_on(const PriceReport& report) {
  const PriceJob* rates = report.rates();
  std::string text;
  if (rates != nullptr && !rates->skipped.empty())
    text = fmt::format(", without {} skipped,", grouped(std::to_string(rates->skipped.size())));
  if (rates != nullptr && rates->model.curve) return text + " on " + curve_name(*rates->model.curve);
  const EquityMarket* market = report.market();
  return market != nullptr && market->date ? " on " + iso(*market->date) : text;
}

std::string units_note(const PriceReport& report) {
  if (const EquityMarket* market = report.market();
      market != nullptr && !equity_risk_ladders(report.value.book.greeks, *market, 1).empty())
    return "Unless its heading says otherwise, each Greek is per unit of its input, so a volatility, rate or "
           "correlation moves by 1.00 and not by 1%.";
  return report.rates() != nullptr
             ? fmt::format("DV01 and vega are the change in {} for a rise of one basis point in that input.",
                           report.subject)
             : "Each Greek is per unit of its input, so a volatility or rate moves by 1.00 and not by 1%.";
}

std::string run_summary(const PriceReport& report) {
  const Simulation& simulation = report.simulation();
  const Run& run = report.value.run;
  if (run.paths == 0 && (report.rates() != nullptr || report.market() != nullptr))
    return fmt::format("{}No paths, in {:.3g} s", run.partial ? "PARTIAL: the run was interrupted. " : "",
                       run.seconds);
  std::string method(name_of(simulation.scheme));
  if (const auto* equity = std::get_if<EquityJob>(&report.job)) {
    method = model_names(*equity);
    if (finance::is_controlled(simulation)) method += ", control variates";
  }
  return fmt::format(
      "{}{} paths, {}, {}{}, {}, on {} ({}) in {:.3g} s",
      run.partial ? "PARTIAL: the run was interrupted. " : "", grouped(std::to_string(run.paths)), method,
      simulation.antithetic ? "antithetic " : "",
      simulation.normals ? "replay" : fmt::format("{} seed {}", name_of(simulation.sampler), simulation.seed),
      name_of(simulation.precision), run.device, report.machine, run.seconds);
}

std::string table_unless_empty(const Rows& rows) {
  return rows.size() > 1 ? aligned(rows) + '\n' : "";
}

std::string risk_tables(const PriceReport& report, bool full, bool& cut) {
  const PositionValue& book = report.value.book;
  const EquityMarket* market = report.market();
  const std::size_t most = full ? SIZE_MAX : 5;
  const bool has_many_assets =
      market != nullptr && market->assets.size() > most && report.simulation().greeks != Greeks::none;
  Rows totals = total_rows(has_many_assets ? with_largest_assets(book, *market, most) : book, market);
  if (has_many_assets) totals[0][0] += fmt::format(" (largest {} of {} assets)", most, market->assets.size());
  cut = cut || has_many_assets;
  std::string text = table_unless_empty(totals);
  const auto ladders_of = [&](std::size_t length) {
    return market != nullptr ? equity_risk_ladders(book.greeks, *market, length)
                             : risk_ladders(book.greeks, length);
  };
  const std::vector all_risks = ladders_of(SIZE_MAX);
  const std::vector ladders = ladders_of(most);
  for (std::size_t k = 0; k < ladders.size(); ++k) {
    Rows rows{{std::string(ladders[k].by), std::string(ladders[k].measure), "Error"}};
    for (const QuoteRisk& quote : ladders[k].risks) add_row(rows, {quote.label}, quote.risk, nullptr);
    mark_if_cut(rows, all_risks[k].risks.size(), cut);
    text += table_unless_empty(rows);
  }
  return text;
}

std::string price_table(const PriceReport& report, bool full) {
  const finance::BookValue& value = report.value;
  bool cut = false;
  std::string text = headline(report) + '\n' + risk_tables(report, full, cut);
  const auto add = [&](const Rows& rows) { text += table_unless_empty(rows); };
  const std::vector trades =
      largest<PositionValue>(value.trades, full ? SIZE_MAX : 20,
                             [](const PositionValue& trade) { return std::abs(trade.price.value); });
  Rows rows = trade_rows(trades);
  mark_if_cut(rows, value.trades.size(), cut);
  add(rows);
  add(figure_rows(trades));
  add(trade_greek_rows(trades, report.market()));
  bool flows_cut = false;
  text += expected_flow_tables(trades, full, flows_cut);
  add(shift_rows(value.ladder));
  add(spot_shift_rows(value.spot_ladder));
  add(volatility_shift_rows(value.volatility_ladder));
  if (cut || flows_cut)
    text +=
        fmt::format("--full lists every {}.\n", flows_cut ? "risk, trade and cash flow" : "risk and trade");
  if (report.simulation().greeks != Greeks::none) text += fmt::format("{}\n", units_note(report));
  return text + market_summary(report) + run_summary(report) + '\n';
}

}  // namespace gridstride::io
