#include "io/price_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "finance/lmm_model.hpp"
#include "gridstride/calibration.hpp"
#include "io/run_report.hpp"
#include "io/text/dates.hpp"
#include "io/text/words.hpp"

namespace gridstride::io {
namespace {

/// Per basis point, and in their order: the `most` largest, without those that are only rounding.
std::vector<QuoteRisk> notable(std::vector<QuoteRisk> risks, std::size_t most = SIZE_MAX) {
  if (risks.empty()) return risks;
  const auto size = [](const QuoteRisk& quote) { return std::abs(quote.risk.value); };
  std::vector<double> sizes(risks.size());
  std::ranges::transform(risks, sizes.begin(), size);
  std::ranges::sort(sizes, std::greater{});
  const double cut = std::max(1e-6 * sizes[0], most < sizes.size() ? sizes[most] : 0);
  std::erase_if(risks, [&](const QuoteRisk& quote) { return size(quote) <= cut; });
  for (QuoteRisk& quote : risks) quote.risk = per_basis_point(quote.risk);
  return risks;
}

}  // namespace

Estimate per_basis_point(const Estimate& greek, int order) {
  const double scale = std::pow(1e-4, order);
  return {scale * greek.value, greek.error ? std::optional(scale * *greek.error) : std::nullopt};
}

std::string curve_name(const Curve& curve) {
  const auto index = curve.index();
  return fmt::format("{} of {}", index ? index_name(*index) + " swaps" : "Treasury par yields",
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

std::string fit_summary(const Calibration& fit) {
  return fmt::format("The model misses {} swaption quote{} by {:.2f} bp root-mean-square.", fit.quotes.size(),
                     fit.quotes.size() == 1 ? "" : "s", 1e4 * rms_miss(fit));
}

std::string run_summary(const PriceJob& job, const PriceResult& result, const std::string& machine) {
  Run run = result.run;
  run.seconds += job.calibration_seconds;
  return run_summary(job.simulation, run, name_of(job.simulation.scheme), machine);
}

std::vector<QuoteRisk> delta_ladder(const PriceJob& job, const RateGreeks& greeks) {
  if (job.model.curve) return notable(greeks.curve_quotes);
  const finance::Model model(job.model);
  std::vector<QuoteRisk> risks;
  risks.reserve(greeks.forwards.size());
  for (std::size_t i = 0; i < greeks.forwards.size(); ++i) {
    risks.push_back(
        {fmt::format("{:.2f} to {:.2f}", model.times[i], model.times[i + 1]), greeks.forwards[i]});
  }
  return notable(risks);
}

std::vector<QuoteRisk> vega_ladder(const RateGreeks& greeks) {
  // Smoothing spreads a little of every risk over the whole surface.
  if (!greeks.vol_quotes.empty()) return notable(greeks.vol_quotes, 20);
  std::vector<QuoteRisk> risks;
  risks.reserve(greeks.volatility.size());
  for (const Estimate& vega : greeks.volatility) risks.push_back({std::to_string(risks.size() + 1), vega});
  return notable(risks);
}

Rows trade_rows(const PriceResult& result) {
  const RateGreeks& first = result.trades.front().greeks;
  Rows rows{{"Trade", "Price", "Error"}};
  if (first.parallel_delta) rows[0].insert(rows[0].end(), {"DV01", "Error"});
  if (first.parallel_vega) rows[0].insert(rows[0].end(), {"Vega", "Error"});
  for (const TradePrice& trade : result.trades) {
    std::vector<std::string>& row = rows.emplace_back(1, printable(trade.id));
    add_cells(row, trade.price);
    for (const auto& total : {trade.greeks.parallel_delta, trade.greeks.parallel_vega}) {
      if (total) add_cells(row, per_basis_point(*total));
    }
  }
  return rows;
}

Rows shift_rows(const PriceResult& result) {
  Rows rows{{"Curve shift", "Price change", "Error", "DV01", "Error", "Gamma", "Error"}};
  for (const LadderRung& rung : result.ladder) {
    std::vector<std::string>& row =
        rows.emplace_back(1, rung.shift == 0 ? "None" : fmt::format("{:+g} bp", 1e4 * rung.shift));
    for (const Estimate& estimate :
         {rung.change, per_basis_point(rung.parallel_delta), per_basis_point(rung.gamma, 2)})
      add_cells(row, estimate);
  }
  return rows;
}

}  // namespace gridstride::io
