#include "finance/lmm_results.hpp"

#include <algorithm>

namespace gridstride::finance {
namespace {

using Outputs = std::span<const double>;
using Results = std::span<double>;

/// d log(L_i + d) / d quote, by [forward][quote].
std::vector<std::vector<double>> quote_jacobian(const Curve& curve, const Model& model, int rates) {
  std::vector<std::vector<double>> jacobian;
  for (int i = 0; i < rates; ++i) {
    // log(1 + τ L) is the difference of the log discount factors at the period's ends.
    const double scale =
        ((1 / model.accruals[i]) + model.forwards[i]) / (model.forwards[i] + model.displacement);
    std::vector<double>& row = jacobian.emplace_back(curve.log_discount_gradient(model.times[i]));
    const std::vector<double> at_end = curve.log_discount_gradient(model.times[i + 1]);
    for (std::size_t k = 0; k < row.size(); ++k) row[k] = scale * (row[k] - at_end[k]);
  }
  return jacobian;
}

std::vector<QuoteRisk> quote_risks(const Curve& curve, const Model& model, const OutputLayout& layout,
                                   const parallel::BatchSums& sums) {
  const auto jacobian = quote_jacobian(curve, model, std::min(layout.rates, model.periods));
  const auto risks = sums.estimate(curve.pillars().size(), [&](Outputs outputs, Results results) {
    for (std::size_t i = 0; i < jacobian.size(); ++i) {
      const double by_log = layout.largest_notional * outputs[layout.deltas + i];
      for (std::size_t k = 0; k < results.size(); ++k) results[k] += by_log * jacobian[i][k];
    }
  });
  std::vector<QuoteRisk> labelled;
  labelled.reserve(risks.size());
  for (std::size_t k = 0; k < risks.size(); ++k) labelled.push_back({curve.pillars()[k].label, risks[k]});
  return labelled;
}

void estimate_vegas(const Model& model, bool by_step, const OutputLayout& layout,
                    const parallel::BatchSums& sums, RateGreeks& greeks) {
  const int steps = static_cast<int>(layout.vega.size());
  const auto for_each_vega = [&](int step, Outputs outputs, const auto& visit) {
    for (int i = step + 1; i < std::min(layout.vega_end[step], model.periods); ++i) {
      visit(i, layout.largest_notional * outputs[layout.vega[step] + i]);
    }
  };
  greeks.volatility = sums.estimate(model.periods - 1, [&](Outputs outputs, Results results) {
    // Where the steps share outputs, those of the first step are all of them.
    for (int step = 0; step < (by_step ? steps : std::min(steps, 1)); ++step) {
      for_each_vega(step, outputs, [&](int i, double vega) { results[i - step - 1] += vega; });
    }
  });
  if (!by_step) return;

  const auto all = sums.estimate(std::size_t{1} * steps * model.periods, [&](Outputs outputs,
                                                                             Results results) {
    for (int step = 0; step < steps; ++step) {
      for_each_vega(step, outputs, [&](int i, double vega) { results[(step * model.periods) + i] = vega; });
    }
  });
  for (auto row = all.begin(); row != all.end(); row += model.periods) {
    greeks.volatility_by_step.emplace_back(row, row + model.periods);
  }
}

}  // namespace

PriceResult estimate_results(const LiborMarketModel& given, const Model& model, std::span<const Trade> book,
                             const Simulation& simulation, const OutputLayout& layout,
                             const parallel::BatchSums& sums) {
  PriceResult result;
  const auto prices = sums.estimate(book.size() + 1, [&](Outputs outputs, Results results) {
    for (std::size_t t = 0; t < book.size(); ++t) {
      results[t] = book[t].notional * outputs[t];
      results.back() += results[t];
    }
  });
  result.price = prices.back();
  result.trades.reserve(book.size());
  for (std::size_t t = 0; t < book.size(); ++t) result.trades.push_back({book[t].id, prices[t]});
  if (simulation.greeks == Greeks::none) return result;

  result.greeks.forwards = sums.estimate(model.periods, [&](Outputs outputs, Results results) {
    for (int i = 0; i < std::min(layout.rates, model.periods); ++i) {
      results[i] =
          layout.largest_notional * outputs[layout.deltas + i] / (model.forwards[i] + model.displacement);
    }
  });
  if (given.curve) result.greeks.curve_quotes = quote_risks(*given.curve, model, layout, sums);
  if (simulation.greeks == Greeks::all)
    estimate_vegas(model, simulation.volatility_by_step, layout, sums, result.greeks);
  return result;
}

}  // namespace gridstride::finance
