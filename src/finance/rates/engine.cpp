#include "finance/rates/engine.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>

namespace gridstride::finance::rates {
namespace {

template <class Label>
GreekList list_of(std::string_view name, GreekList::Form form, std::size_t count, const Label& label) {
  std::vector<std::string> labels(count);
  for (std::size_t k = 0; k < count; ++k) labels[k] = label(k);
  return {name, form, {}, std::make_shared<const std::vector<std::string>>(std::move(labels))};
}

GreekLists greek_lists(const LiborMarketModel& given, const Model& model) {
  using enum GreekList::Form;
  GreekLists lists{
      list_of("forwards", numbered, model.periods,
              [&](auto i) { return fmt::format("{:.2f} to {:.2f}", model.times[i], model.times[i + 1]); }),
      list_of("volatility", numbered, model.periods - 1, [](auto slot) { return std::to_string(slot + 1); })};
  if (given.curve) {
    const std::vector<Curve::Pillar>& pillars = given.curve->pillars();
    lists.push_back(
        list_of("curve_quotes", labelled, pillars.size(), [&](auto k) { return pillars[k].label; }));
  }
  if (given.calibration) {
    const std::vector<SwaptionQuote>& quotes = given.calibration->quotes;
    lists.push_back(
        list_of("vol_quotes", labelled, quotes.size(), [&](auto k) { return quotes[k].label(); }));
  }
  lists.insert(lists.end(), {{"parallel_delta", total}, {"parallel_vega", total}});
  return lists;
}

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
  double drift_weights = 0;
  for (int i = 0; i < model.periods; ++i)
    drift_weights += model.accruals[i] * (model.forwards[i] + model.displacement);
  return variance * model.times.back() * variance * std::ranges::max(model.accruals) *
             std::max(drift_weights, 1.0) <
         0.1;
}

}  // namespace

Engine::Engine(const LiborMarketModel& given, std::span<const Position> book, const Simulation& simulation,
               int threads)
    : given_(given),
      wanted_(simulation.greeks),
      controlled_(is_controlled(simulation)),
      chooses_steps_(simulation.steps_per_period == 0 && !simulation.normals &&
                     simulation.scheme != Scheme::euler),
      bounds_thinning_(bounds_thinning(book)),
      longest_stage_(bounds_thinning_ > 1 ? 1 : 0),
      model_(std::make_shared<const Model>(given, std::ranges::max_element(book, {}, &Position::end)->end)),
      factors_(model_->principal_factors()),
      timeline_(*model_, book),
      lists_(greek_lists(given, *model_)) {
  constexpr int most_steps = 64;
  require(simulation.steps_per_period >= 0 && simulation.steps_per_period <= most_steps,
          "steps_per_period is {}; it must be from 1 to {}, or 0 for the engine's choice",
          simulation.steps_per_period, most_steps);
  timeline_ = timeline_.divided(std::max(simulation.steps_per_period, 1));
  if (has_negligible_bias(*model_, simulation)) chooses_steps_ = false;
  if (wanted_ != Greeks::none) jacobian_.emplace(given, *model_, wanted_, threads);
}

Engine Engine::with_steps_divided(int parts) const {
  Engine finer = *this;
  finer.timeline_ = timeline_.divided(parts);
  return finer;
}

Position Engine::european_like(const Position& bermudan) {
  // The dearest of a Bermudan's Europeans usually expires about a third of the way through.
  return {.notional = bermudan.notional,
          .opportunities = {bermudan.opportunities[bermudan.opportunities.size() / 3]},
          .exercise = Exercise::each_if_worthwhile,
          .end = bermudan.end};
}

template <class Real>
std::vector<Plan<Real>> Engine::plans(std::span<const Position> trades, const Simulation& simulation,
                                      const RunOptions& options) const {
  constexpr std::int64_t stages_in_a_plan = 4096;  // a path's samples then take about 100 kB
  std::vector<Plan<Real>> plans;
  plans.emplace_back(Problem{given_, *model_, factors_, timeline_, trades, longest_stage_}, simulation,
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
                                         const Rerun<Engine>& /*rerun*/,
                                         std::set<int>& /*unfinished*/) const {
  assert(jacobian_);
  return jacobian_->apply(trades, raw.parts[0].layout,
                          raw.parts[0].sums);  // NOLINT(*-unchecked-optional-access)
}

double Engine::rare_payoff(const Position& position) const {
  const Model& model = *model_;
  const auto& on_grid = position.on_grid;
  if (on_grid ? on_grid->type == TradeType::swap : position.exercise == Exercise::always) return 0;
  // The last option of a strip is the likeliest to reach a far strike, and for a Bermudan it stands for all.
  const double expiry = !on_grid ? position.opportunities.back().time
                                 : model.times[is_strip(on_grid->type) ? on_grid->last - 1 : on_grid->first];
  const auto period = std::min<std::ptrdiff_t>(
      std::ranges::lower_bound(model.times, expiry) - model.times.begin(), model.periods - 1);
  if (period == 0) return 0;
  const double normal_volatility =
      model.volatility[0][period / 2] * (model.forwards[period] + model.displacement);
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
    // What is decided today, such as a dated swap, is the same on every path.
    if (position.on_grid ||
        std::ranges::any_of(position.opportunities, [](const auto& each) { return each.time > 0; }))
      continue;
    trade.method = Method::exact;
    trade.price.error = 0;
  }
  value.book.greeks = lists_;
  if (!pass.greeks) return;
  const std::vector<Estimate> estimates = pass.greeks->estimates();
  auto next = estimates.begin();
  for (GreekList& list : value.book.greeks) {
    const std::ptrdiff_t count = list.is_one_number() ? 1 : std::ssize(*list.labels);
    const bool is_vega =
        list.name == "volatility" || list.name == "vol_quotes" || list.name == "parallel_vega";
    if (!is_vega || wanted_ == Greeks::all) list.values.assign(next, next + count);
    next += count;
  }
  assert(next == estimates.end());
}

Book::Book(const LiborMarketModel& model, std::span<const Trade> trades, std::span<const std::string> places)
    : trades(trades) {
  // The tables of a book take memory in proportion to its options and their cash flows.
  constexpr std::size_t max_flows = 50'000'000;
  const Model checked(model);
  GroupedWarnings of_trades;
  std::size_t flows = 0;
  positions = expand_trades(trades, places, [&](const Trade& trade) {
    Position position = make_position(model, checked, trade, of_trades);
    for (const ExerciseOpportunity& opportunity : position.opportunities) flows += opportunity.flows.size();
    require(flows <= max_flows, "with it the book's options hold more than {} cash flows; split the book",
            max_flows);
    return position;
  });
  of_trades.append_to(warnings);
}

}  // namespace gridstride::finance::rates
