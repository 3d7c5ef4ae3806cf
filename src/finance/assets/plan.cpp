#include "finance/assets/plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace gridstride::finance::assets {
namespace {

std::vector<SimulatedPart> simulated_parts(std::span<const Contract> book, InnerUse use) {
  std::vector<SimulatedPart> parts;
  for (std::size_t t = 0; t < book.size(); ++t) {
    if (use == InnerUse::upper_bound ? book[t].rule == nullptr : book[t].on_grid) continue;
    parts.push_back({t, false});
    if (!book[t].correction.empty() && (use == InnerUse::nothing || use == InnerUse::control))
      parts.push_back({t, true});
  }
  return parts;
}

std::vector<const Contract*> contracts_of(std::span<const Contract> book,
                                          std::span<const SimulatedPart> parts) {
  std::vector<const Contract*> contracts;
  for (const SimulatedPart& part : parts) contracts.push_back(&part.in(book));
  return contracts;
}

/// Whether ModelProgram::streams_draws can be true.
bool can_stream(const SteppedMarket& stepped, std::span<const Contract> book, const Simulation& simulation,
                const RunOptions& options) {
  const auto is_simple = [](const Contract& trade) {
    return trade.on_grid || trade.product < Product::continuous_barrier;
  };
  if (stepped.factors() > 1 || simulation.sampler != Sampler::philox || simulation.normals ||
      options.merged_draws)
    return false;
  if (options.greeks == Greeks::none) return true;
  // Retracing spares a GPU's memory, and would cost a CPU more than its cache does.
  const auto* local = std::get_if<LocalVolatility>(&stepped.asset(0).dynamics);
  return options.on_gpu && simulation.precision == Precision::f32 && local != nullptr &&
         stepped.asset(0).dividends.empty() && stepped.timeline.steps() > 0 &&
         std::ranges::all_of(book, is_simple);
}

/// A retraced path always gives its sums by node.
bool is_retraced(const SteppedMarket& stepped, std::span<const Contract> book, const Simulation& simulation,
                 const RunOptions& options) {
  return options.greeks != Greeks::none && can_stream(stepped, book, simulation, options);
}

}  // namespace

template <class Real>
Plan<Real>::Plan(const SteppedMarket& stepped, std::span<const Contract> book, const Simulation& simulation,
                 const RunOptions& options, InnerUse use)
    : parts_(simulated_parts(book, use)),
      trades_(stepped, contracts_of(book, parts_), use, is_retraced(stepped, book, simulation, options)),
      model_(stepped, trades_.dates,
             is_retraced(stepped, book, simulation, options) ? Greeks::all : options.greeks,
             2 * static_cast<int>(parts_.size())),
      draws_(simulation, options.paths, stepped.step_lengths(), stepped.factor_variances(),
             options.merged_draws) {
  ModelProgram<Real>& model = shape_.model;
  model.asset_count = stepped.asset_count();
  model.step_count = stepped.timeline.steps();
  model.date_count = static_cast<int>(trades_.dates.size());
  model.observes_deviations =
      std::ranges::count(trades_.trades, Product::continuous_barrier, &TradeRow<Real>::product) > 0;
  model.observes_variances = !trades_.stages.empty();
  model.streams_draws = can_stream(stepped, book, simulation, options);
  model.date_shift = static_cast<int>(std::bit_width((trades_.dates.size() - 1) / 32));
  model.scenario_count = static_cast<int>(model_.scenarios.size());
  model.gamma_outputs = model_.layout.gammas;
  model.correlation_outputs = model_.layout.correlations;
  model.observed_correlation_outputs = model_.layout.observed_correlations;
  shape_.greeks = options.greeks;
  shape_.finds_gaps = use == InnerUse::upper_bound;
  shape_.trade_count = static_cast<int>(parts_.size());
  shape_.outputs = std::max(model_.layout.end, 1);
  lay_out_memory(stepped.factors());
}

template <class Real>
void Plan<Real>::lay_out_memory(int factors) {
  const ModelProgram<Real>& model = shape_.model;
  const bool greeks = shape_.greeks != Greeks::none;
  const int by_date = model.date_count * model.asset_count;
  int most_dates = 0;
  int stops = 0;
  for (const TradeRow<Real>& trade : trades_.trades) {
    most_dates = std::max(most_dates, trade.end_date - trade.first_date);
    stops += trade.product == Product::early_exercise ? 1 : 0;
  }
  int inner_steps = 0;
  for (std::size_t k = 1; k < trades_.stages.size(); ++k)
    inner_steps = std::max(inner_steps, trades_.stages[k].point - trades_.stages[k - 1].point);

  MemoryLayout& memory = shape_.memory;
  const auto take = [&](bool needed, int count) {
    return std::exchange(memory.size, memory.size + (needed ? count : 0));
  };
  memory.draws = take(!model.streams_draws, draws_.stored());
  // One asset's draws are their own duals.
  memory.duals = model.asset_count == 1 ? memory.draws : take(greeks, model.step_count * factors);
  memory.tape = take(greeks && !model.streams_draws, model.step_count * model.asset_count);
  memory.drops = take(greeks, static_cast<int>(model_.segments.size()));
  memory.scores = take(greeks, 2 * model.asset_count);
  memory.prices = take(true, by_date);
  memory.deviations = take(model.observes_deviations, by_date);
  memory.variances = take(model.observes_variances, by_date);
  memory.seeds = take(greeks, by_date);
  memory.deviation_seeds = take(greeks && model.observes_deviations, by_date);
  memory.start_seeds = take(greeks, model.asset_count);
  memory.spare = take(greeks, most_dates);
  memory.stops = take(true, stops);
  memory.inner_draws = take(true, round_up(inner_steps * factors, 4));
  memory.inner_state = take(true, 3 * model.asset_count);
}

template <class Real>
double Plan<Real>::cost() const {
  const ModelProgram<Real>& model = shape_.model;
  const double asset = (model_.variance_rows.empty() ? 70.0 : 200.0) * model.step_count;
  double payoffs = 0;
  double inner = 0;
  for (const TradeRow<Real>& trade : trades_.trades) {
    const double reads = (1.0 + trade.end_date - trade.first_date) * (trade.end_leg - trade.first_leg);
    payoffs += 100 + ((trade.product == Product::continuous_barrier ? 100 : 15) * reads);
    inner += 2 * trade.inner_pairs * ((asset * model.asset_count) + (300 * reads));
  }
  const double own = (asset + (2.0 * model.step_count * model.asset_count)) * model.asset_count + payoffs;
  const double bumped = (model.scenario_count - model.asset_count) * (asset + payoffs);
  return (100 + ((shape_.greeks == Greeks::none ? 1 : 3) * own) + inner + bumped) * sizeof(Real) /
         sizeof(float);
}

template class Plan<float>;
template class Plan<double>;

}  // namespace gridstride::finance::assets
