/// A price for programs to read: JSON and CSV.
#include "io/reports/price_data.hpp"

#include <algorithm>

#include "finance/assets/market.hpp"
#include "gridstride/calibration.hpp"
#include "gridstride/equity_calibration.hpp"
#include "io/reports/run_json.hpp"
#include "io/text/csv.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {
namespace {

using finance::GreekList;

Json list_json(const GreekList& list) {
  if (list.is_one_number()) return to_json(list.values.at(0));
  Json entries = Json::array();
  for (std::size_t k = 0; k < list.values.size(); ++k) {
    Json& entry = entries.emplace_back(Json::object());
    if (list.form == GreekList::Form::labelled) entry["label"] = list.labels->at(k);
    entry.update(to_json(list.values[k]));
  }
  return entries;
}

/// Returns the object in which a Greek belongs: `greeks` itself, or the entry in its `assets`.
Json& holder_of(const GreekList& list, const EquityMarket* market, Json& greeks) {
  if (asset_name(list, market).empty()) return greeks;
  Json& assets = greeks["assets"];
  if (assets.is_null()) {
    for (const Asset& asset : market->assets) assets.push_back({{"name", asset.name}});
  }
  return assets.at(list.asset.value_or(0));
}

/// Adds the keys that the book and a trade both have.
void add_value(Json& json, const finance::PositionValue& value, const EquityMarket* market) {
  json["price"] = to_json(value.price);
  if (value.upper) json["upper"] = to_json(*value.upper);
  if (value.closed_form) json["closed_form"]["price"] = value.closed_form->price.value;
  add_greeks(json, value, market);
}

/// Calls `visit(name, value)` for each figure that a trade has.
template <class Visit>
void each_figure(const TradeFigures& figures, const Visit& visit) {
  if (figures.par_rate) visit("par_rate", *figures.par_rate);
  if (figures.annuity) visit("annuity", *figures.annuity);
  if (figures.normal_volatility) visit("normal_volatility", *figures.normal_volatility);
}

Json payments_json(const std::vector<Payment>& payments) {
  Json list = Json::array();
  for (const auto& [kind, start, end, date, notional, rate, accrual, amount, discount] : payments) {
    list.push_back({{"kind", name_of(kind)},
                    {"start", iso(start)},
                    {"end", iso(end)},
                    {"date", iso(date)},
                    {"notional", notional},
                    {"rate", rate},
                    {"accrual", accrual},
                    {"amount", amount},
                    {"discount", discount}});
  }
  return list;
}

Json expected_flows_json(const std::vector<ExpectedCashFlow>& flows) {
  Json list = Json::array();
  for (const auto& [time, date, value, amount, ending] : flows) {
    Json& entry = list.emplace_back(Json{{"time", time}});
    if (date) entry["date"] = iso(*date);
    entry.update({{"value", to_json(value)}, {"amount", to_json(amount)}, {"ending", to_json(ending)}});
  }
  return list;
}

Json surface_fit_json(const EquityMarket& market, const SurfaceFit& fit) {
  Json left_out = Json::array();
  for (const auto& [expiry, strike, reason] : fit.left_out) {
    left_out.push_back(
        {{"label", fmt::format("{} {}", finance::assets::expiry_label(market, expiry), strike)},
         {"expiry", expiry},
         {"strike", strike},
         {"reason", reason}});
  }
  return {{"rms", rms_miss(fit)}, {"quotes_used", fit.quotes.size()}, {"left_out", left_out}};
}

/// Adds the keys that only an equity market gives.
void add_equity_market(Json& document, const PriceReport& report, const EquityMarket& market) {
  const auto add_ladder = [&](const char* key, const std::vector<EquityRung>& ladder) {
    for (const auto& [shift, change] : ladder)
      document[key].push_back({{"shift", shift}, {"change", to_json(change)}});
  };
  add_ladder("spot_ladder", report.value.spot_ladder);
  add_ladder("volatility_ladder", report.value.volatility_ladder);
  for (const Asset& asset : market.assets) {
    if (!asset.fit) continue;
    Json& calibration = document["calibration"];
    Json& entry =
        asset.name.empty() ? calibration : calibration["assets"].emplace_back(Json{{"name", asset.name}});
    entry.update(surface_fit_json(market, *asset.fit));
  }
  const auto& job = std::get<EquityJob>(report.job);
  if (document.contains("calibration")) document["calibration"]["seconds"] = job.calibration_seconds;
  add_market_lines(document, job.market_lines);
}

/// `label` must be ready for CSV, and `trade` need not be.
std::string csv_row(std::string_view kind, std::string_view label, const Estimate& estimate,
                    std::string_view trade = {}) {
  return fmt::format("{},{},{},{},{}\n", kind, label, estimate.value, error_cell(estimate), csv_text(trade));
}

std::string greek_csv(const finance::PositionValue& value, const EquityMarket* market) {
  std::string text =
      value.closed_form ? csv_row("closed_form", "price", value.closed_form->price, value.id) : "";
  for (std::size_t k = 0; k < value.greeks.size(); ++k) {
    const GreekList& list = value.greeks[k];
    const std::string_view asset = asset_name(list, market);
    each_greek_row(list, market, [&](std::string_view kind, std::string_view label, const Estimate& greek) {
      text += csv_row(kind, label, greek, value.id);
    });
    if (const Estimate* exact = exact_greek(value, k)) {
      const std::string label = fmt::format("{}{}{}", asset, asset.empty() ? "" : " ", list.name);
      text += csv_row("closed_form", csv_text(label), *exact, value.id);
    }
  }
  return text;
}

std::string expected_flows_csv(const finance::PositionValue& trade) {
  std::string text;
  for (const auto& [time, date, value, amount, ending] : trade.expected_cash_flows) {
    const std::string label = date ? iso(*date) : fmt::to_string(time);
    text += csv_row("cash_flow_value", label, value, trade.id);
    text += csv_row("cash_flow_amount", label, amount, trade.id);
    text += csv_row("ending", label, ending, trade.id);
  }
  return text;
}

}  // namespace

void add_greeks(Json& json, const finance::PositionValue& value, const EquityMarket* market) {
  for (std::size_t k = 0; k < value.greeks.size(); ++k) {
    const GreekList& list = value.greeks[k];
    if (list.is_one_number() && list.values.empty()) continue;
    const std::string name(list.name);
    holder_of(list, market, json["greeks"])[name] = list_json(list);
    if (const Estimate* exact = exact_greek(value, k))
      holder_of(list, market, json["closed_form"]["greeks"])[name] = exact->value;
  }
}

void add_job_and_run(Json& document, const PriceReport& report) {
  const Simulation& simulation = report.simulation();
  Json run = run_json(simulation, report.value.run, report.machine);
  const PriceJob* rates = report.rates();
  run.update({{"control_variates", finance::is_controlled(simulation)}, {"steps", report.value.run.steps}});
  if (rates == nullptr) {
    run["steps_per_year"] = simulation.steps_per_year;
    if (const EquityMarket* market = report.market()) {
      add_equity_market(document, report, *market);
      if (market->date) run["date"] = iso(*market->date);
    }
  } else {
    if (const auto& fit = rates->model.calibration)
      document["calibration"] = {{"rms", rms_miss(*fit)},
                                 {"smile_rms", or_null(smile_miss(*fit))},
                                 {"arbitrages", fit->arbitrages},
                                 {"seconds", rates->calibration_seconds}};
    for (const auto& [id, reason] : rates->skipped)
      document["skipped"].push_back({{"id", id}, {"reason", reason}});
    run["scheme"] = name_of(simulation.scheme);
    if (const auto date = rates->model.curve ? rates->model.curve->date() : std::nullopt)
      run["curve_date"] = iso(*date);
    add_market_lines(document, rates->market_lines);
  }
  document["run"] = run;
}

std::string error_cell(const Estimate& estimate) {
  return estimate.error ? fmt::to_string(*estimate.error) : "";
}

void each_greek_row(const GreekList& list, const EquityMarket* market, const GreekRowVisitor& visit) {
  // The rows of a named asset have its name in their label.
  const std::string_view asset = asset_name(list, market);
  const std::string kind = fmt::format("{}{}", asset.empty() ? "" : "asset_", list.name);
  if (list.form == GreekList::Form::single && !list.values.empty())
    visit(asset.empty() ? "greek" : kind, csv_text(asset.empty() ? list.name : asset), list.values[0]);
  // Totals are left out, so that a spreadsheet's sums count nothing twice.
  for (std::size_t k = 0; !list.is_one_number() && k < list.values.size(); ++k) {
    const std::string label = list.form == GreekList::Form::labelled ? list.labels->at(k) : std::to_string(k);
    visit(kind, csv_text(asset.empty() ? label : fmt::format("{} {}", asset, label)), list.values[k]);
  }
}

std::string price_json(const PriceReport& report) {
  const finance::BookValue& value = report.value;
  Json document{{"price", nullptr}, {"trades", Json::array()}, {"greeks", Json::object()}};
  // An ordered object copies all that it holds whenever it grows.
  constexpr std::size_t most_keys = 12;
  document.get_ref<Json::object_t&>().reserve(most_keys);
  add_value(document, value.book, report.market());
  for (const finance::PositionValue& trade : value.trades) {
    Json& entry = document["trades"].emplace_back(Json::object());
    entry.get_ref<Json::object_t&>().reserve(most_keys / 2);
    entry["id"] = trade.id;
    add_value(entry, trade, report.market());
    entry["method"] = name_of(trade.method);
    each_figure(trade.figures, [&](const char* name, double figure) { entry[name] = figure; });
    if (has_expected_flows(trade))
      entry["expected_cash_flows"] = expected_flows_json(trade.expected_cash_flows);
    if (!report.payments.empty())
      entry["cash_flows"] = payments_json(report.payments[&trade - value.trades.data()]);
  }
  for (const LadderRung& rung : value.ladder) {
    document["ladder"].push_back({{"shift", rung.shift},
                                  {"change", to_json(rung.change)},
                                  {"parallel_delta", to_json(rung.parallel_delta)},
                                  {"gamma", to_json(rung.gamma)}});
  }
  add_job_and_run(document, report);
  return result_json(std::move(document), value.warnings);
}

std::string price_csv(const PriceReport& report) {
  const finance::BookValue& value = report.value;
  std::string text = "kind,label,value,error,trade\n";
  if (value.run.partial) text += fmt::format("partial,paths,{},,\n", value.run.paths);
  text += csv_row("price", "book", value.book.price);
  for (const finance::PositionValue& trade : value.trades)
    text += csv_row("trade", csv_text(trade.id), trade.price);
  for (const finance::PositionValue& trade : value.trades) {
    if (trade.upper) text += csv_row("upper", csv_text(trade.id), *trade.upper);
  }
  for (const finance::PositionValue& trade : value.trades)
    each_figure(trade.figures, [&](const char* name, double figure) {
      text += csv_row(name, csv_text(trade.id), {figure});
    });
  if (const PriceJob* rates = report.rates()) {
    for (const SkippedTrade& trade : rates->skipped)
      text += fmt::format("skipped,{},,,\n", csv_text(trade.id));
  }
  text += greek_csv(value.book, report.market());
  for (const LadderRung& rung : value.ladder) {
    text += csv_row("ladder_change", fmt::to_string(rung.shift), rung.change);
    text += csv_row("ladder_delta", fmt::to_string(rung.shift), rung.parallel_delta);
    text += csv_row("ladder_gamma", fmt::to_string(rung.shift), rung.gamma);
  }
  for (const auto& [shift, change] : value.spot_ladder)
    text += csv_row("spot_ladder", fmt::to_string(shift), change);
  for (const auto& [shift, change] : value.volatility_ladder)
    text += csv_row("volatility_ladder", fmt::to_string(shift), change);
  for (const finance::PositionValue& trade : value.trades) text += greek_csv(trade, report.market());
  for (const finance::PositionValue& trade : value.trades) text += expected_flows_csv(trade);
  return text;
}

std::string cash_flow_csv(const PriceReport& report) {
  const std::vector<finance::PositionValue>& trades = report.value.trades;
  const bool has_scripts = std::ranges::any_of(trades, has_expected_flows);
  std::string text = fmt::format("trade,kind,start,end,date,notional,rate,accrual,amount,discount,value{}\n",
                                 has_scripts ? ",time,amount_error,value_error,ending,ending_error" : "");
  for (std::size_t t = 0; t < trades.size(); ++t) {
    const std::string id = csv_text(trades[t].id);
    for (const auto& [time, date, value, amount, ending] : trades[t].expected_cash_flows) {
      const std::string discount = amount.value == 0 ? "" : fmt::to_string(value.value / amount.value);
      text += fmt::format("{},expected,,,{},,,,{},{},{},{},{},{},{},{}\n", id, date ? iso(*date) : "",
                          amount.value, discount, value.value, time, error_cell(amount), error_cell(value),
                          ending.value, error_cell(ending));
    }
    if (report.payments.empty()) continue;
    for (const auto& [kind, start, end, date, notional, rate, accrual, amount, discount] :
         report.payments[t]) {
      text += fmt::format("{},{},{},{},{},{},{},{},{},{},{}{}\n", id, name_of(kind), iso(start), iso(end),
                          iso(date), notional, rate, accrual, amount, discount, amount * discount,
                          has_scripts ? ",,,,," : "");
    }
  }
  return text;
}

}  // namespace gridstride::io
