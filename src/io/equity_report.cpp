#include <fmt/format.h>

#include <algorithm>

#include "finance/equity/model.hpp"
#include "io/html.hpp"
#include "io/json.hpp"
#include "io/reports.hpp"
#include "io/text/csv.hpp"

namespace gridstride::io {
namespace {

using finance::equity::is_controlled;
using Exact = std::optional<ClosedForm>;

constexpr std::string_view units_note =
    "Each Greek is per unit of its input, so a volatility or rate moves by 1.00 and not by 1%.";

bool is_heston(const EquityJob& job) {
  return std::holds_alternative<Heston>(job.model);
}

std::string summary(const EquityJob& job, const EquityResult& result, const std::string& machine) {
  return run_summary(job.simulation, result.run,
                     fmt::format("{}{}", is_heston(job) ? "Heston" : "Black-Scholes",
                                 is_controlled(job.simulation) ? ", control variates" : ""),
                     machine);
}

/// Adds the keys that the book and a trade both have.
void add_json(Json& json, const Estimate& price, const EquityGreeks& greeks, const Exact& exact) {
  json["price"] = to_json(price);
  if (exact) json["closed_form"]["price"] = exact->price;
  for (const auto& [greek, estimate] : greeks) {
    const std::string name(name_of(greek));
    json["greeks"][name] = to_json(estimate);
    if (exact) json["closed_form"]["greeks"][name] = exact->greeks.at(greek);
  }
}

std::string equity_json(const EquityJob& job, const EquityResult& result, const ClosedForms& exact,
                        const std::string& machine) {
  Json document{{"price", nullptr}, {"trades", Json::array()}, {"greeks", Json::object()}};
  add_json(document, result.price, result.greeks, exact.book);
  for (std::size_t t = 0; t < result.trades.size(); ++t) {
    const OptionPrice& trade = result.trades[t];
    add_json(document["trades"].emplace_back(Json{{"id", trade.id}}), trade.price, trade.greeks,
             exact.trades[t]);
  }
  Json run = run_json(job.simulation, result.run, machine);
  run.update({{"control_variates", is_controlled(job.simulation)},
              {"steps_per_year", job.simulation.steps_per_year}});
  document["run"] = run;
  return result_json(std::move(document), result.warnings);
}

std::string equity_csv(const EquityResult& result, const ClosedForms& exact) {
  std::string text = csv_start(result.run, result.price);
  const auto add_rest = [&](const EquityGreeks& greeks, const Exact& form, std::string_view trade) {
    if (form) text += csv_row("closed_form", "price", {form->price}, trade);
    for (const auto& [greek, estimate] : greeks) {
      text += csv_row("greek", name_of(greek), estimate, trade);
      if (form) text += csv_row("closed_form", name_of(greek), {form->greeks.at(greek)}, trade);
    }
  };
  for (const OptionPrice& trade : result.trades) text += csv_row("trade", csv_text(trade.id), trade.price);
  add_rest(result.greeks, exact.book, {});
  for (std::size_t t = 0; t < result.trades.size(); ++t)
    add_rest(result.trades[t].greeks, exact.trades[t], result.trades[t].id);
  return text;
}

/// A closed form gets the estimate's decimals, and a column only in a table that has one.
void add_row(Rows& rows, std::vector<std::string> row, const Estimate& estimate,
             const std::optional<double>& exact) {
  add_cells(row, estimate);
  if (exact) {
    if (rows[0].size() == row.size()) rows[0].emplace_back("Closed form");
    row.push_back(rounded({*exact, estimate.error})[0]);
  }
  rows.push_back(std::move(row));
}

void add_greek_rows(Rows& rows, const std::vector<std::string>& start, const EquityGreeks& greeks,
                    const Exact& exact) {
  for (const auto& [greek, estimate] : greeks) {
    std::vector<std::string> row = start;
    row.emplace_back(name_of(greek));
    add_row(rows, row, estimate, exact ? std::optional(exact->greeks.at(greek)) : std::nullopt);
  }
}

struct Tables {
  Rows prices{{"Trade", "Price", "Error"}};
  Rows trade_greeks{{"Trade", "Greek", "Value", "Error"}};
  Rows greeks{{"Greek", "Value", "Error"}};

  Tables(const EquityResult& result, const ClosedForms& exact) {
    for (std::size_t t = 0; t < result.trades.size(); ++t) {
      const OptionPrice& trade = result.trades[t];
      const Exact& form = exact.trades[t];
      add_row(prices, {printable(trade.id)}, trade.price, form ? std::optional(form->price) : std::nullopt);
      add_greek_rows(trade_greeks, {printable(trade.id)}, trade.greeks, form);
    }
    add_greek_rows(greeks, {}, result.greeks, exact.book);
  }
};

std::string equity_table(const EquityJob& job, const EquityResult& result, const ClosedForms& exact,
                         const std::string& machine) {
  const Tables tables(result, exact);
  std::string text;
  for (const Rows* rows : {&tables.prices, &tables.trade_greeks, &tables.greeks}) {
    if (rows->size() > 1) text += aligned(*rows) + '\n';
  }
  if (!result.greeks.empty()) text += fmt::format("{}\n", units_note);
  const auto [value, error] = rounded(result.price);
  return text +
         fmt::format("Book price: {} ± {} (one standard error){}\n{}\n", value, error,
                     exact.book ? "; closed form " + rounded({exact.book->price, result.price.error})[0] : "",
                     summary(job, result, machine));
}

}  // namespace

std::string price_report(Format format, const EquityJob& job, const EquityResult& result,
                         const ClosedForms& exact, const std::string& machine) {
  if (format == Format::json) return equity_json(job, result, exact, machine);
  return format == Format::csv ? equity_csv(result, exact) : equity_table(job, result, exact, machine);
}

std::string html_report(const EquityJob& job, const EquityResult& result, const ClosedForms& exact,
                        const std::string& machine) {
  std::vector<Figure> figures{{"Book price", result.price}};
  for (const auto& [greek, name] : {std::pair(EquityGreek::spot, "Delta"),
                                    {EquityGreek::gamma, "Gamma"},
                                    {EquityGreek::volatility, "Vega"}}) {
    if (result.greeks.contains(greek)) figures.push_back({name, result.greeks.at(greek)});
  }
  const Tables tables(result, exact);
  std::string body = html_summary(summary(job, result, machine), result.run, figures, result.warnings);
  if (tables.greeks.size() > 1) body += html::section("Greeks", units_note, html::table(tables.greeks));
  body += html_convergence(result.convergence);
  body += html::section("Trades", fmt::format("{} in the book.", result.trades.size()),
                        html::table(tables.prices));
  if (tables.trade_greeks.size() > 1)
    body += html::section("Greeks by trade", "They add up to the book's.", html::table(tables.trade_greeks));
  return html::page(is_heston(job) ? "Equity risk under Heston" : "Equity risk under Black-Scholes", body);
}

}  // namespace gridstride::io
