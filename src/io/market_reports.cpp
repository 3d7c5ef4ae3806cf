/// The reports of `curve` and `calibrate`.
#include <fmt/format.h>

#include <cmath>

#include "gridstride/calibration.hpp"
#include "io/dates.hpp"
#include "io/json.hpp"
#include "io/price_tables.hpp"
#include "io/reports.hpp"

namespace gridstride::io {

std::string curve_report(Format format, const Curve& curve, const ArrayRun& run) {
  const std::optional<Index> index = curve.index();
  Json pillars = Json::array();
  std::string csv = "tenor,date,time,quote,discount,zero_rate\n";
  Rows rows{{"Tenor", index ? "Date" : "Years", index ? "Swap rate" : "Par yield", "Discount", "Zero rate"}};
  for (const Curve::Pillar& pillar : curve.pillars()) {
    const double zero_rate = (0 - std::log(pillar.discount)) / pillar.time;
    const std::string date = pillar.date ? iso(*pillar.date) : "";
    pillars.push_back({{"tenor", pillar.label},
                       {"time", pillar.time},
                       {"quote", pillar.quote.rate},
                       {"discount", pillar.discount},
                       {"zero_rate", zero_rate}});
    if (pillar.date) pillars.back()["date"] = date;
    csv += fmt::format("{},{},{},{},{},{}\n", pillar.label, date, pillar.time, pillar.quote.rate,
                       pillar.discount, zero_rate);
    rows.push_back({pillar.label, pillar.date ? date : fmt::format("{:.3f}", pillar.time),
                    fmt::format("{:.3f}%", 100 * pillar.quote.rate), fmt::format("{:.8f}", pillar.discount),
                    fmt::format("{:.3f}%", 100 * zero_rate)});
  }
  if (format == Format::csv) return csv;
  if (format == Format::table)
    return fmt::format("{}\n{}. Zero rates are continuously compounded.\n", aligned(rows), curve_name(curve));
  Json document{{"date", iso(curve.date().value_or(Date{}))}, {"pillars", pillars}, {"run", run_json(run)}};
  if (index) document["index"] = index_name(*index);
  return document.dump(2) + '\n';
}

std::string calibration_report(Format format, const PriceJob& job, const Calibration& fit,
                               const std::vector<Estimate>& simulated, const Run& run,
                               const std::string& machine) {
  Json quotes = Json::array();
  Rows rows{{"Swaption", "Market", "Model", "Difference"}};
  if (!simulated.empty()) rows[0].insert(rows[0].end(), {"Simulated", "Error"});
  double squares = 0;
  for (std::size_t k = 0; k < fit.quotes.size(); ++k) {
    const SwaptionQuote& quote = fit.quotes[k];
    const double difference = fit.fitted[k] - quote.volatility;
    quotes.push_back({{"label", quote.label()},
                      {"market", quote.volatility},
                      {"model", fit.fitted[k]},
                      {"difference", difference}});
    rows.push_back({quote.label(), fmt::format("{:.2f}", 1e4 * quote.volatility),
                    fmt::format("{:.2f}", 1e4 * fit.fitted[k]), fmt::format("{:+.2f}", 1e4 * difference)});
    if (simulated.empty()) continue;
    quotes.back()["simulated"] = to_json(simulated[k]);
    rows.back().insert(rows.back().end(), {fmt::format("{:.2f}", 1e4 * simulated[k].value),
                                           fmt::format("{:.2f}", 1e4 * simulated[k].error.value_or(0))});
    squares += std::pow(simulated[k].value - quote.volatility, 2);
  }
  const double simulated_miss = std::sqrt(squares / static_cast<double>(fit.quotes.size()));
  if (format == Format::table) {
    return fmt::format("{}\nNormal volatilities in bp. {}\n{}", aligned(rows), fit_summary(fit),
                       simulated.empty()
                           ? ""
                           : fmt::format("Simulated with {} paths on {}, it misses by {:.2f} bp.\n",
                                         run.paths, run.device, 1e4 * simulated_miss));
  }
  Json document{{"rms", rms_miss(fit)},
                {"simulated_rms", simulated.empty() ? Json() : Json(simulated_miss)},
                {"quotes", quotes},
                {"run", run_json(job.simulation, run, machine)}};
  document["run"]["scheme"] = name_of(job.simulation.scheme);
  return document.dump(2) + '\n';
}

}  // namespace gridstride::io
