#include "finance/rates/engine.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "finance/rates/scripted/curve_path.hpp"

namespace gridstride::finance::rates {
namespace {

/// Returns one in how many paths the bounds take. Their errors are so small that a large book can do with
/// fewer, and they would otherwise be much of its cost.
int bounds_thinning(std::span<const Position> trades) {
  constexpr unsigned with_all_paths = 8;
  const auto count =
      static_cast<unsigned>(std::ranges::count(trades, Exercise::only_one, &Position::exercise));
  return static_cast<int>(std::min(std::bit_ceil(divide_up(count, with_all_paths)), 16U));
}

/// Returns whether the steps are surely short enough, so that no pilot need measure their bias. In trials
/// against Black's formula, predictor-corrector's relative bias was about 0.0004 times the product below.
bool has_negligible_bias(const Model& model, const Simulation& simulation) {
  if (simulation.target_error || simulation.sampler == Sampler::sobol || simulation.paths > 1 << 24)
    return false;
  double variance = 0;
  for (const std::vector<double>& interval : model.volatility) {
    for (const double volatility : interval) variance = std::max(variance, volatility * volatility);
  }
  // A forward of a lower level has a higher volatility, and less weight in the drift.
  variance *= std::pow(std::accumulate(model.scales.begin(), model.scales.end(), 0.0) / model.periods, 2);
  double drift_weights = 0;
  for (int i = 0; i < model.periods; ++i) drift_weights += model.accruals[i] * model.level(i);
  return variance * model.times.back() * variance * std::ranges::max(model.accruals) *
             std::max(drift_weights, 1.0) <
         0.1;
}

}  // namespace

Engine::Engine(const LiborMarketModel& given, const Model& model, const QuoteJacobian& jacobian,
               std::span<const Position> book, const Simulation& simulation)
    : given_(given),
      model_(model),
      jacobian_(jacobian),
      controlled_(is_controlled(simulation)),
      chooses_steps_(simulation.steps_per_period == 0 && !simulation.normals &&
                     simulation.scheme != Scheme::euler),
      bounds_thinning_(bounds_thinning(book)),
      longest_stage_(bounds_thinning_ > 1 ? 1 : 0),
      factors_(model.principal_factors()),
      timeline_(model, book),
      script_timeline_(Timeline::of_scripts(model, book)) {
  constexpr int most_steps = 64;
  require(simulation.steps_per_period >= 0 && simulation.steps_per_period <= most_steps,
          "steps_per_period is {}; it must be from 1 to {}, or 0 for the engine's choice",
          simulation.steps_per_period, most_steps);
  timeline_ = timeline_.divided(std::max(simulation.steps_per_period, 1));
  script_timeline_ = script_timeline_.divided(timeline_.parts());
  if (has_negligible_bias(model, simulation)) chooses_steps_ = false;
}

Engine Engine::with_steps_divided(int parts) const {
  Engine finer = *this;
  finer.timeline_ = timeline_.divided(parts);
  finer.script_timeline_ = script_timeline_.divided(parts);
  return finer;
}

std::unique_ptr<script::Market> Engine::script_market() const {
  return market_for_scripts({given_, model_, factors_, script_timeline_, {}}, jacobian_);
}

Position Engine::european_like(const Position& bermudan) {
  // The dearest of a Bermudan's Europeans usually expires about a third of the way through.
  return {.notional = bermudan.notional,
          .opportunities = bermudan.opportunities.subspan(bermudan.opportunities.size() / 3, 1),
          .exercise = Exercise::each_if_worthwhile,
          .end = bermudan.end};
}

template <class Real>
std::vector<Plan<Real>> Engine::plans(std::span<const Position> trades, const Simulation& simulation,
                                      const RunOptions& options) const {
  constexpr std::int64_t stages_in_a_plan = 4096;  // a path's samples then take about 100 kB
  std::vector<Plan<Real>> plans;
  plans.emplace_back(Problem{given_, model_, factors_, timeline_, trades, longest_stage_}, simulation,
                     options);
  if (!options.bounds) return plans;
  const auto count_stages = [&](const Position& position) { return stage_count(position); };
  for (const std::vector<std::size_t>& group : groups_of(trades, count_stages, stages_in_a_plan)) {
    plans.push_back(recording_plan<Real>(picked(trades, group), simulation,
                                         {options.paths, Greeks::none, options.on_gpu}));
    plans.back().find_bounds(trades, group, bounds_thinning_);
  }
  return plans;
}

template std::vector<Plan<float>> Engine::plans(std::span<const Position>, const Simulation&,
                                                const RunOptions&) const;
template std::vector<Plan<double>> Engine::plans(std::span<const Position>, const Simulation&,
                                                 const RunOptions&) const;

montecarlo::BatchSums Engine::prices(std::span<const Position> trades, const RawSums<Layout>& raw) const {
  const std::size_t uppers = 1 + trades.size();
  const auto count = static_cast<std::int64_t>(uppers + trades.size());
  // With the control variate, a Bermudan's price is its lower bound, in place of the main plan's.
  const bool replaced = controlled_ && raw.parts.size() > 1;
  const auto add = [&](std::span<double> prices, std::size_t t, double unit_price) {
    add_price(prices, t, trades[t].notional, unit_price);
    prices[uppers + t] += trades[t].notional * unit_price;
  };
  montecarlo::BatchSums total = raw.parts[0].sums.mapped(count, [&](auto outputs, auto prices) {
    for (std::size_t t = 0; t < trades.size(); ++t) {
      if (!replaced || trades[t].exercise != Exercise::only_one) add(prices, t, outputs[t]);
    }
  });
  for (const auto& part : std::span(raw.parts).subspan(1)) {
    total = total.plus(part.sums.mapped(count, [&](auto outputs, auto prices) {
      for (std::size_t k = 0; k < part.layout.bounded.size(); ++k) {
        const std::size_t t = part.layout.bounded[k];
        if (replaced) add(prices, t, outputs[outputs_per_bound * k]);
        prices[uppers + t] += trades[t].notional * outputs[(outputs_per_bound * k) + 1];
      }
    }));
  }
  return total;
}

montecarlo::BatchSums Engine::greek_sums(std::span<const Position> trades, const RawSums<Layout>& raw,
                                         int threads) const {
  return jacobian_.apply(trades, timeline_, raw.parts[0].layout, raw.parts[0].sums, threads);
}

double Engine::rare_payoff(const Position& position) const {
  const Model& model = model_;
  const auto& on_grid = position.on_grid;
  if (on_grid ? on_grid->type == TradeType::swap : position.exercise == Exercise::always) return 0;
  // The last option of a strip is the likeliest to reach a far strike, and for a Bermudan it stands for all.
  const double expiry = !on_grid ? position.opportunities.back().time
                                 : model.times[is_strip(on_grid->type) ? on_grid->last - 1 : on_grid->first];
  const int period =
      std::min(static_cast<int>(std::ranges::lower_bound(model.times, expiry) - model.times.begin()),
               model.periods - 1);
  if (period == 0) return 0;
  const double normal_volatility =
      model.volatility[0][period / 2] * model.scales[period] * model.level(period);
  // A rate that gets past a far strike at all goes about half a standard deviation further.
  return std::abs(position.notional) * (position.end - expiry) * normal_volatility * std::sqrt(expiry) / 2;
}

void Engine::finish(std::span<const Position> trades, const PassSums& pass, BookValue& value) const {
  const std::vector<Estimate> prices = pass.prices.estimates();
  for (std::size_t t = 0; t < trades.size(); ++t) {
    const Position& position = trades[t];
    PositionValue& trade = value.trades[t];
    if (position.exercise == Exercise::only_one) {
      // Training moves the gap between the bounds by a few percent from one seed to another, which the paths
      // cannot show. Its effect on the price is of second order, and too small to measure.
      constexpr double training_noise = 0.05;
      Estimate& upper = trade.upper.emplace(prices[1 + trades.size() + t]);
      const double one_path = rare_payoff(position) / static_cast<double>(value.run.paths);
      if (upper.error)
        upper.error = std::hypot(*upper.error, training_noise * (upper.value - trade.price.value), one_path);
    }
    // What is decided today is the same on every path.
    if (position.on_grid ||
        std::ranges::any_of(position.opportunities, [](const auto& each) { return each.time > 0; }))
      continue;
    trade.method = Method::exact;
    trade.price.error = 0;
  }
  value.book.greeks = jacobian_.named(pass.greeks ? pass.greeks->estimates() : std::vector<Estimate>());
}

}  // namespace gridstride::finance::rates
