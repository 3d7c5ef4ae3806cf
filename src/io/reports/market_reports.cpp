/// The report of `curve`, and what others say of a market's files.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "finance/market/curve_instruments.hpp"
#include "io/reports/price_report.hpp"
#include "io/reports/reports.hpp"
#include "io/reports/run_json.hpp"
#include "io/text/dates.hpp"

namespace gridstride::io {
namespace {

std::string futures_note(const Curve& curve) {
  if (std::ranges::none_of(curve.pillars(),
                           [](const auto& pillar) { return finance::is_future(pillar.quote); }))
    return "";
  const double volatility = curve.options().futures_volatility;
  return fmt::format("A future's rate is 100 less its price. {}\n",
                     volatility == 0
                         ? "It is not adjusted for convexity."
                         : fmt::format("Its convexity is Ho and Lee's, at {:g} bp.", 1e4 * volatility));
}

double zero_rate_of(const Curve::Pillar& pillar) {
  return (0 - std::log(pillar.discount)) / pillar.time;
}

}  // namespace

std::string curve_name(const Curve& curve) {
  const auto index = curve.index();
  const bool of_zero_rates = curve.pillars().back().quote.kind == QuoteKind::zero_rate;
  if (!index && of_zero_rates) return "zero rates" + (curve.date() ? " of " + iso(*curve.date()) : "");
  return fmt::format(
      "{} of {}",
      index ? index_name(*index) + (of_zero_rates ? " zero rates" : " swaps") : "Treasury par yields",
      iso(curve.date().value_or(Date{})));
}

std::string market_lines_summary(const std::vector<MarketLines>& lines) {
  std::string text;
  for (auto first = lines.begin(), last = first; first != lines.end(); first = last) {
    std::vector<std::string> used;
    std::int64_t skipped = 0;
    for (; last != lines.end() && last->file == first->file; ++last) {
      if (last->used > 0) used.push_back(fmt::format("{} {}", last->used, last->kind));
      skipped += last->skipped;
    }
    text += printable(fmt::format("Lines of {}: used {}; skipped {}.", first->file, fmt::join(used, ", "),
                                  skipped)) +
            '\n';
  }
  return text;
}

Rows market_line_rows(const std::vector<MarketLines>& lines) {
  const bool one_file = lines.front().file == lines.back().file;
  Rows rows{{"Kind of line", "Used", "Skipped"}};
  for (const auto& [file, kind, used, skipped] : lines) {
    rows.push_back({printable(one_file ? kind : fmt::format("{}: {}", file, kind)), std::to_string(used),
                    std::to_string(skipped)});
  }
  return rows;
}

Rows pillar_rows(const Curve& curve) {
  const bool has_index = curve.index().has_value();
  Rows rows{
      {"Tenor", has_index ? "Date" : "Years", has_index ? "Rate" : "Par yield", "Discount", "Zero rate"}};
  for (const Curve::Pillar& pillar : curve.pillars()) {
    rows.push_back({pillar.label, pillar.date ? iso(*pillar.date) : fmt::format("{:.3f}", pillar.time),
                    fmt::format("{:.3f}%", 100 * pillar.quote.rate), fmt::format("{:.8f}", pillar.discount),
                    fmt::format("{:.3f}%", 100 * zero_rate_of(pillar))});
  }
  return rows;
}

std::string curve_report(Format format, const Curve& curve, const std::vector<MarketLines>& lines,
                         const ArrayRun& run) {
  const std::optional<Index> index = curve.index();
  Json pillars = Json::array();
  std::string csv = "tenor,date,time,quote,discount,zero_rate\n";
  for (const Curve::Pillar& pillar : curve.pillars()) {
    const double zero_rate = zero_rate_of(pillar);
    const std::string date = pillar.date ? iso(*pillar.date) : "";
    pillars.push_back({{"tenor", pillar.label},
                       {"time", pillar.time},
                       {"quote", pillar.quote.rate},
                       {"discount", pillar.discount},
                       {"zero_rate", zero_rate}});
    if (pillar.date) pillars.back().update({{"date", date}, {"kind", name_of(pillar.quote.kind)}});
    csv += fmt::format("{},{},{},{},{},{}\n", pillar.label, date, pillar.time, pillar.quote.rate,
                       pillar.discount, zero_rate);
  }
  if (format == Format::csv) return csv;
  if (format == Format::table)
    return fmt::format("{}\n{}{}. Zero rates are continuously compounded.\n{}", aligned(pillar_rows(curve)),
                       lines.empty() ? "" : aligned(market_line_rows(lines)) + '\n', curve_name(curve),
                       futures_note(curve));
  Json document{{"date", iso(curve.date().value_or(Date{}))}, {"pillars", pillars}, {"run", run_json(run)}};
  if (index) document["index"] = index_name(*index);
  add_market_lines(document, lines);
  return result_json(std::move(document), run.warnings);
}

}  // namespace gridstride::io
