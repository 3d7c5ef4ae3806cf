#include "io/reports.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "finance/lmm_model.hpp"
#include "io/csv.hpp"
#include "io/dates.hpp"
#include "io/text_table.hpp"
#include "io/words.hpp"

namespace gridstride::io {
namespace {

using Json = nlohmann::ordered_json;
using Rows = std::vector<std::vector<std::string>>;

Json to_json(const Estimate& estimate) {
  return {{"value", estimate.value}, {"error", estimate.error ? Json(*estimate.error) : Json()}};
}

Json run_json(const std::string& device, Precision precision, double seconds) {
  return {
      {"version", version()}, {"device", device}, {"precision", name_of(precision)}, {"seconds", seconds}};
}

std::string_view draws_name(const Simulation& simulation) {
  return simulation.normals ? "replay" : name_of(simulation.sampler);
}

std::string price_json(const PriceJob& job, const PriceResult& result, const std::string& machine) {
  const Simulation& simulation = job.simulation;
  Json trades = Json::array();
  for (const TradePrice& trade : result.trades)
    trades.push_back({{"id", trade.id}, {"price", to_json(trade.price)}});

  Json greeks = {{"forwards", Json::array()}, {"volatility", Json::array()}};
  for (const Estimate& delta : result.greeks.forwards) greeks["forwards"].push_back(to_json(delta));
  for (const Estimate& vega : result.greeks.volatility) greeks["volatility"].push_back(to_json(vega));
  if (job.model.curve) greeks["curve_quotes"] = Json::array();
  for (const QuoteRisk& quote : result.greeks.curve_quotes) {
    greeks["curve_quotes"].emplace_back(Json{{"label", quote.label}}).update(to_json(quote.risk));
  }

  Json run = run_json(result.run.device, simulation.precision, result.run.seconds);
  run.update({{"seed", simulation.seed},
              {"paths", result.run.paths},
              {"partial", result.run.partial},
              {"scheme", name_of(simulation.scheme)},
              {"sampler", draws_name(simulation)},
              {"machine", machine}});
  if (job.curve_date) run["curve_date"] = iso(*job.curve_date);
  return Json{{"price", to_json(result.price)}, {"trades", trades}, {"greeks", greeks}, {"run", run}}.dump(
             2) +
         '\n';
}

std::string price_csv(const PriceResult& result) {
  std::string text = "kind,label,value,error\n";
  const auto add = [&](std::string_view kind, std::string_view label, const Estimate& estimate) {
    text += fmt::format("{},{},{},{}\n", kind, csv_text(label), estimate.value,
                        estimate.error ? fmt::to_string(*estimate.error) : "");
  };
  if (result.run.partial) text += fmt::format("partial,paths,{},\n", result.run.paths);
  add("price", "book", result.price);
  for (const TradePrice& trade : result.trades) add("trade", trade.id, trade.price);
  const RateGreeks& greeks = result.greeks;
  for (std::size_t i = 0; i < greeks.forwards.size(); ++i)
    add("forwards", std::to_string(i), greeks.forwards[i]);
  for (std::size_t i = 0; i < greeks.volatility.size(); ++i)
    add("volatility", std::to_string(i), greeks.volatility[i]);
  for (const QuoteRisk& quote : greeks.curve_quotes) add("curve_quotes", quote.label, quote.risk);
  return text;
}

void add_row(Rows& rows, std::vector<std::string> labels, const Estimate& estimate) {
  for (const std::string& cell : rounded(estimate)) labels.push_back(cell);
  rows.push_back(std::move(labels));
}

/// The length without the Greeks at the end that are exactly zero, because no trade reaches them.
std::size_t reached(const std::vector<Estimate>& greeks) {
  std::size_t count = greeks.size();
  while (count > 0 && greeks[count - 1].value == 0) --count;
  return count;
}

std::string greek_tables(const finance::Model& model, const RateGreeks& greeks) {
  Rows deltas{{"Period", "From", "To", "Forward", "Delta", "Error"}};
  for (std::size_t i = 0; i < reached(greeks.forwards); ++i) {
    add_row(deltas,
            {std::to_string(i), fmt::format("{:.2f}", model.times[i]),
             fmt::format("{:.2f}", model.times[i + 1]), fmt::format("{:.3f}%", 100 * model.forwards[i])},
            greeks.forwards[i]);
  }
  Rows vegas{{"Periods left", "Volatility", "Vega", "Error"}};
  for (std::size_t i = 0; i < reached(greeks.volatility); ++i) {
    add_row(vegas, {std::to_string(i + 1), fmt::format("{:.2f}%", 100 * model.volatility_by_slot[i])},
            greeks.volatility[i]);
  }
  Rows quotes{{"Curve quote", "Delta", "Error"}};
  for (const QuoteRisk& quote : greeks.curve_quotes) add_row(quotes, {quote.label}, quote.risk);

  std::string text;
  for (const Rows* rows : {&deltas, &vegas, &quotes}) {
    if (rows->size() > 1) text += aligned(*rows) + '\n';
  }
  if (!text.empty()) text += "Greeks are per unit of their input: divide by 10,000 for one basis point.\n";
  return text;
}

std::string price_table(const PriceJob& job, const PriceResult& result, const std::string& machine) {
  Rows trades{{"Trade", "Price", "Error"}};
  for (const TradePrice& trade : result.trades) add_row(trades, {printable(trade.id)}, trade.price);
  const auto [value, error] = rounded(result.price);
  const Simulation& simulation = job.simulation;
  // The summary comes last, where a terminal leaves it in view.
  return fmt::format(
      "{}\n{}Book price{}: {} ± {} (one standard error){}\n{} paths, {}, {}{}, {}, on {} ({}) in {:.3g} s\n",
      aligned(trades), greek_tables(finance::Model(job.model), result.greeks),
      job.curve_date ? " on " + iso(*job.curve_date) : "", value, error,
      result.run.partial ? ", PARTIAL: the run was interrupted" : "", result.run.paths,
      name_of(simulation.scheme), draws_name(simulation),
      simulation.normals ? "" : fmt::format(" seed {}", simulation.seed), name_of(simulation.precision),
      result.run.device, machine, result.run.seconds);
}

double zero_rate(const Curve::Pillar& pillar) {
  return (0 - std::log(pillar.discount)) / pillar.time;
}

}  // namespace

std::string price_report(Format format, const PriceJob& job, const PriceResult& result,
                         const std::string& machine) {
  if (format == Format::json) return price_json(job, result, machine);
  return format == Format::csv ? price_csv(result) : price_table(job, result, machine);
}

std::string curve_report(Format format, const DatedCurve& curve, double seconds) {
  Json pillars = Json::array();
  std::string csv = "tenor,time,quote,discount,zero_rate\n";
  Rows rows{{"Tenor", "Years", "Par yield", "Discount", "Zero rate"}};
  for (const Curve::Pillar& pillar : curve.curve.pillars()) {
    pillars.push_back({{"tenor", pillar.label},
                       {"time", pillar.time},
                       {"quote", pillar.quote},
                       {"discount", pillar.discount},
                       {"zero_rate", zero_rate(pillar)}});
    csv += fmt::format("{},{},{},{},{}\n", csv_text(pillar.label), pillar.time, pillar.quote, pillar.discount,
                       zero_rate(pillar));
    rows.push_back({pillar.label, fmt::format("{:.3f}", pillar.time),
                    fmt::format("{:.3f}%", 100 * pillar.quote), fmt::format("{:.8f}", pillar.discount),
                    fmt::format("{:.3f}%", 100 * zero_rate(pillar))});
  }
  if (format == Format::csv) return csv;
  if (format == Format::table) {
    return fmt::format("{}\nTreasury par yields of {}. Zero rates are continuously compounded.\n",
                       aligned(rows), iso(curve.date));
  }
  return Json{{"date", iso(curve.date)},
              {"pillars", pillars},
              {"run", run_json("cpu", Precision::f64, seconds)}}
             .dump(2) +
         '\n';
}

}  // namespace gridstride::io
