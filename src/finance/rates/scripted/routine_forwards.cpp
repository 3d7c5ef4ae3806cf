#include "finance/rates/scripted/routine_forwards.hpp"

#include "core/require.hpp"

namespace gridstride::finance::rates {

using script::CurveRoutine;
using script::Op;

RoutineForwards::RoutineForwards(const Problem& problem, const script::PathSetting& setting, double horizon)
    : Forwards(problem, setting, std::min(rates_to(problem.model, horizon), problem.model.periods)),
      lists_(setting.graph.curve) {
  const Model& model = problem.model;
  const int rates = layout.rates;
  const int padded = model.factors == 2 ? 3 : model.factors;
  std::vector<double> loadings(std::size_t{1} * rates * padded);
  std::vector<double> discount_scales;
  std::vector<double> states;
  for (int i = 0; i < rates; ++i) {
    for (int k = 0; k < model.factors; ++k)
      loadings[(i * padded) + k] = problem.factors.loadings[(i * model.factors) + k];
    discount_scales.push_back(1 / (1 - (model.accruals[i] * model.displacements[i])));
    states.push_back(state_today(model, i));
  }
  std::int64_t bonds = 1 + rates;
  for (int n = 0; n < problem.timeline.steps(); ++n)
    bonds += std::max(rates - problem.timeline.first_moving(n), 0);
  constexpr std::int64_t most_bonds = 2'000'000;
  require(bonds <= most_bonds,
          "a path's curves would have more than {} bonds; take fewer dates, or a longer accrual", most_bonds);
  // The bonds come first, and then any adjoints of theirs.
  const auto to_adjoint = static_cast<int>(bonds);
  lists_.reserved = graph_.has_adjoint() ? 2 * to_adjoint : to_adjoint;
  lists_.shape = {.forwards = rates,
                  .padded_factors = padded,
                  .factors = model.factors,
                  .corrected = setting.scheme == Scheme::predictor_corrector,
                  .smile = model.smile,
                  .has_adjoint = graph_.has_adjoint(),
                  .has_vegas = setting.greeks == Greeks::all,
                  .loadings = graph_.add_look_up(loadings),
                  .discount_scales = graph_.add_look_up(discount_scales),
                  .states_today = graph_.add_look_up(states),
                  .drift_weights = lists_.reserve(rates),
                  .state_adjoints = lists_.reserve(rates),
                  .weights = lists_.reserve(rates + 1),
                  .weight_adjoints = lists_.reserve(rates + 1),
                  .spare = lists_.reserve(4 * padded),
                  .deltas = layout.deltas,
                  .by_forward = layout.by_forward,
                  .to_adjoint = graph_.has_adjoint() ? to_adjoint : 0};
  const int states_at = lists_.reserve(rates);
  lists_.steps.push_back({0, 0, 0, 0, 0, 0, 0, states_at, states_at, 1});
  for (int bond = 0; bond <= rates; ++bond) lists_.addresses.push_back(bond);
  written_.push_back(call(Op::write, CurveRoutine::start, 0, 0, 0));
  graph_.cut();
}

script::Value RoutineForwards::call(Op op, CurveRoutine routine, std::size_t position, const Value& a,
                                    const Value& b) {
  return graph_.add(op, a, b,
                    static_cast<int>((position << script::routine_bits) + static_cast<std::size_t>(routine)));
}

void RoutineForwards::step(int n) {
  const Model& model = problem_.model;
  const int rates = layout.rates;
  const int first = std::min(problem_.timeline.first_moving(n), rates);
  const script::CurveStep last = lists_.steps.back();
  std::vector<double> scales{scale_factor(n), scale_factor(n) * problem_.timeline.fading(n, first)};
  for (int i = first; i < rates; ++i) scales.push_back(problem_.timeline.volatility(model, n, i) * scales[0]);
  const int table = graph_.add_look_up(scales);
  // Without an adjoint, the states need no tape.
  const bool is_taped = graph_.has_adjoint();
  const script::CurveStep& own = lists_.steps.emplace_back(
      script::CurveStep{.first = first,
                        .first_bond = lists_.addresses[first],
                        .draws = n * model.draws(),
                        .sums = is_taped ? lists_.reserve(2 * lists_.shape.padded_factors) : 0,
                        .vega_factor = table,
                        .scales = table + 2 - first,
                        .vega_outputs = lists_.shape.has_vegas ? first_vega_output(n) : 0,
                        .before = last.after,
                        .after = is_taped ? lists_.reserve(rates - first) - first : last.after,
                        .bonds = last.bonds + rates - first});
  for (int bond = first + 1; bond <= rates; ++bond) lists_.addresses[bond] = own.bonds + bond - 1;
  graph_.cut();
  const Value factor =
      model.random_variance ? volatility_factor(n, graph_.add(Op::draw, 0, 0, own.draws + model.factors)) : 1;
  written_.push_back(call(Op::write, CurveRoutine::step, n + 1, factor, written_.back()));
  std::erase_if(bonds_, [&](const auto& entry) { return entry.first > first; });
}

int RoutineForwards::output_for(std::span<const GridOption::Slope> slopes) {
  if (!graph_.has_adjoint() || slopes.empty()) return -1;
  for (const auto [node, slope] : slopes) layout.by_node.push_back({layout.count, node, slope});
  return layout.count++;
}

std::size_t RoutineForwards::add_list(const BondAmounts& amounts, int point) {
  const auto term_count = [&] { return static_cast<int>(lists_.terms.size()); };
  const script::CurveStep& step = lists_.steps.at(point);
  script::BondList list{term_count(),  0, 0, static_cast<int>(graph_.look_ups.size()), step.first,
                        step.bonds - 1};
  for (const auto& [bond, amount] : amounts.amounts) {
    lists_.terms.push_back({bond, -1});
    graph_.look_ups.push_back(amount);
  }
  list.marks = term_count();
  lists_.terms.insert(lists_.terms.end(), amounts.marks.begin(), amounts.marks.end());
  list.end = term_count();
  lists_.lists.push_back(list);
  return lists_.lists.size() - 1;
}

script::Value RoutineForwards::deflated_bond(int grid_point) {
  if (grid_point == 0) return 1;
  const auto [entry, is_new] = bonds_.try_emplace(grid_point);
  if (!is_new) return entry->second;
  const std::size_t list =
      add_list({{std::pair(std::min(grid_point, layout.rates), 1.0)}}, static_cast<int>(written_.size()) - 1);
  return entry->second = call(Op::read, CurveRoutine::bond_sum, list, 0, written_.back());
}

script::Value RoutineForwards::value_of(const BondAmounts& amounts, double time) {
  const int point = problem_.timeline.point_at(time);
  return call(Op::read, CurveRoutine::bond_sum, add_list(amounts, point), 0, written_.at(point));
}

script::Value RoutineForwards::value_of(std::span<const BondOption> options, int first_bond, double time) {
  const int point = problem_.timeline.point_at(time);
  BondAmounts marks;
  for (const BondOption& option : options) marks.marks.push_back({first_bond, option.output});
  const std::size_t list = add_list(marks, point);
  for (const BondOption& option : options) {
    graph_.add_look_up(option.amounts);
    graph_.look_ups.push_back(option.notional);
  }
  return call(Op::read, CurveRoutine::options, list, 0, written_.at(point));
}

void RoutineForwards::open_weights(bool replayed) {
  const Value start = replayed ? graph_.add(Op::restart, 0, 0, 0) : 0;
  weights_written_ = call(Op::write, CurveRoutine::clear_weights, add_list({}, 0), 0, start);
}

void RoutineForwards::add_to_weights(const BondAmounts& amounts, const Value& multiple) {
  weights_written_ =
      call(Op::write, CurveRoutine::add_to_weights, add_list(amounts, 0), multiple, weights_written_);
}

script::Value RoutineForwards::value_of_weights(int first_bond, int last_bond, double time) {
  const int point = problem_.timeline.point_at(time);
  const script::CurveStep& step = lists_.steps.at(point);
  lists_.lists.push_back({first_bond, 0, last_bond + 1, 0, step.first, step.bonds - 1});
  return call(Op::read, CurveRoutine::weighted_sum, lists_.lists.size() - 1, written_.at(point),
              weights_written_);
}

void RoutineForwards::close_weights() {
  call(Op::write, CurveRoutine::clear_weights, add_list({}, 0), 0, weights_written_);
}

}  // namespace gridstride::finance::rates
