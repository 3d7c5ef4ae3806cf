#include <fmt/format.h>

#include "gridstride/calibration.hpp"
#include "io/json.hpp"
#include "io/price_tables.hpp"
#include "io/reports.hpp"
#include "io/text/csv.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {
namespace {

Json greeks_json(const LiborMarketModel& model, const RateGreeks& greeks) {
  Json json = {{"forwards", Json::array()}, {"volatility", Json::array()}};
  for (const Estimate& delta : greeks.forwards) json["forwards"].push_back(to_json(delta));
  for (const Estimate& vega : greeks.volatility) json["volatility"].push_back(to_json(vega));
  const auto labelled = [](const std::vector<QuoteRisk>& risks) {
    Json list = Json::array();
    for (const QuoteRisk& quote : risks)
      list.emplace_back(Json{{"label", quote.label}}).update(to_json(quote.risk));
    return list;
  };
  if (model.curve) json["curve_quotes"] = labelled(greeks.curve_quotes);
  if (model.calibration) json["vol_quotes"] = labelled(greeks.vol_quotes);
  if (greeks.parallel_delta) json["parallel_delta"] = to_json(*greeks.parallel_delta);
  if (greeks.parallel_vega) json["parallel_vega"] = to_json(*greeks.parallel_vega);
  return json;
}

std::string price_json(const PriceJob& job, const PriceResult& result, const std::string& machine) {
  Json trades = Json::array();
  for (const TradePrice& trade : result.trades) {
    trades.push_back({{"id", trade.id}, {"price", to_json(trade.price)}});
    if (trade.greeks.parallel_delta) trades.back()["greeks"] = greeks_json(job.model, trade.greeks);
  }
  Json document{{"price", to_json(result.price)},
                {"trades", trades},
                {"greeks", greeks_json(job.model, result.greeks)}};
  for (const LadderRung& rung : result.ladder) {
    document["ladder"].push_back({{"shift", rung.shift},
                                  {"change", to_json(rung.change)},
                                  {"parallel_delta", to_json(rung.parallel_delta)},
                                  {"gamma", to_json(rung.gamma)}});
  }
  if (const auto& fit = job.model.calibration)
    document["calibration"] = {{"rms", rms_miss(*fit)}, {"seconds", job.calibration_seconds}};

  Json run = run_json(job.simulation, result.run, machine);
  run.update({{"seconds", result.run.seconds + job.calibration_seconds},
              {"scheme", name_of(job.simulation.scheme)}});
  if (const auto date = job.model.curve ? job.model.curve->date() : std::nullopt)
    run["curve_date"] = iso(*date);
  document["run"] = run;
  add_market_lines(document, job.market_lines);
  return result_json(std::move(document), result.warnings);
}

std::string price_csv(const PriceResult& result) {
  std::string text = csv_start(result.run, result.price);
  const auto add_greeks = [&](const RateGreeks& greeks, std::string_view trade) {
    for (std::size_t i = 0; i < greeks.forwards.size(); ++i)
      text += csv_row("forwards", std::to_string(i), greeks.forwards[i], trade);
    for (std::size_t i = 0; i < greeks.volatility.size(); ++i)
      text += csv_row("volatility", std::to_string(i), greeks.volatility[i], trade);
    for (const QuoteRisk& quote : greeks.curve_quotes)
      text += csv_row("curve_quotes", quote.label, quote.risk, trade);
    for (const QuoteRisk& quote : greeks.vol_quotes)
      text += csv_row("vol_quotes", quote.label, quote.risk, trade);
  };
  for (const TradePrice& trade : result.trades) text += csv_row("trade", csv_text(trade.id), trade.price);
  add_greeks(result.greeks, {});
  for (const LadderRung& rung : result.ladder) {
    text += csv_row("ladder_change", fmt::to_string(rung.shift), rung.change);
    text += csv_row("ladder_delta", fmt::to_string(rung.shift), rung.parallel_delta);
    text += csv_row("ladder_gamma", fmt::to_string(rung.shift), rung.gamma);
  }
  for (const TradePrice& trade : result.trades) add_greeks(trade.greeks, trade.id);
  return text;
}

std::string risk_table(Rows rows, const std::vector<QuoteRisk>& risks, const std::optional<Estimate>& total) {
  if (risks.empty() || !total) return "";
  const auto add = [&](const std::string& label, const Estimate& estimate) {
    const auto [value, error] = rounded(estimate);
    rows.push_back({label, value, error});
  };
  for (const QuoteRisk& quote : risks) add(quote.label, quote.risk);
  add("All", per_basis_point(*total));
  return aligned(rows) + '\n';
}

std::string price_table(const PriceJob& job, const PriceResult& result, const std::string& machine) {
  const RateGreeks& greeks = result.greeks;
  std::string text = aligned(trade_rows(result)) + '\n';
  text += risk_table({{job.model.curve ? "Curve quote" : "Forward (years)", "DV01", "Error"}},
                     delta_ladder(job, greeks), greeks.parallel_delta);
  text += risk_table({{job.model.calibration ? "Largest swaptions" : "Periods left", "Vega", "Error"}},
                     vega_ladder(greeks), greeks.parallel_vega);
  if (!result.ladder.empty()) text += aligned(shift_rows(result)) + '\n';
  if (greeks.parallel_delta)
    text += "DV01 and vega are the change in price for a rise of one basis point in that input.\n";
  text += market_lines_summary(job.market_lines);
  if (job.model.calibration) text += fit_summary(*job.model.calibration) + '\n';
  // The summary comes last, where a terminal leaves it in view.
  const auto [value, error] = rounded(result.price);
  return text + fmt::format("Book price{}: {} ± {} (one standard error)\n{}\n",
                            job.model.curve ? " on " + curve_name(*job.model.curve) : "", value, error,
                            run_summary(job, result, machine));
}

}  // namespace

std::string price_report(Format format, const PriceJob& job, const PriceResult& result,
                         const std::string& machine) {
  if (format == Format::json) return price_json(job, result, machine);
  return format == Format::csv ? price_csv(result) : price_table(job, result, machine);
}

}  // namespace gridstride::io
