/// One path of a market: the model goes forward, the trades read it, and the adjoint goes back.
#pragma once

#include "finance/assets/kernel/adjoint.hpp"
#include "finance/assets/kernel/continuous_barriers.hpp"
#include "finance/assets/kernel/exercise.hpp"

namespace gridstride::finance::assets {

template <Scope scope, class Lane, class Real, class Sink>
GS_INLINE Payout<Lane> payout(const Path<Lane>& path, const TradeRow<Real>& trade,
                              const Underlying<Lane>& underlying, const Seeding<Lane, Sink>& seeding) {
  if constexpr (scope == Scope::everything) {
    if (trade.product == Product::early_exercise)
      return {exercised(path, trade, underlying, seeding), Lane(0)};
    if (trade.product == Product::continuous_barrier)
      return continuous_barrier(path, trade, underlying, seeding);
  }
  if (trade.product == Product::barrier) return discrete_barrier(path, trade, underlying, seeding);
  if (trade.product == Product::asian) return asian(path, trade, underlying, seeding);
  return european(path, trade, underlying, seeding);
}

/// Returns the book's value. In the market `itself`, and not a bumped one, it also decides on exercise, and
/// adds each trade's outputs and seeds.
template <Scope scope, class Lane, class Sink>
GS_INLINE Lane value_trades(const Path<Lane>& path, bool itself, const Lane& present, Sink& sink) {
  using Real = RealOf<Lane>;
  const Program<Real>& program = path.program;
  const bool seeds = scope != Scope::price && itself && program.greeks != Greeks::none;
  Lane total(0);
  GS_NO_UNROLL
  for (int t = 0; t < program.trade_count; ++t) {
    const TradeRow<Real> trade = program.trades[t];
    const Underlying<Lane> underlying(path, trade);
    const Seeding<Lane, Sink> seeding{seeds, Lane(trade.notional) * present, sink};
    Lane from_rule(0);
    if constexpr (scope == Scope::everything) {
      if (itself && trade.product == Product::early_exercise)
        from_rule = EarlyOptionPath<Lane>(path, trade, underlying).follow_rule();
    }
    const Payout<Lane> paid = payout<scope>(path, trade, underlying, seeding);
    total = mul_add(seeding.weight, paid.value, total);
    if (itself)
      add_outputs(sink, 2 * t, std::array{present * paid.value, present * (paid.control + from_rule)});
  }
  return total;
}

template <class Lane>
GS_INLINE void clear_seeds(const Path<Lane>& path) {
  const int count = path.model.date_count * path.model.asset_count;
  for (int k = 0; k < path.model.asset_count; ++k) path.start_seeds()[k] = Lane(0);
  for (int k = 0; k < count && path.model.observes_deviations; ++k)
    path.deviation_seeds().values[k] = Lane(0);
}

/// Simulates the lane's paths and adds up their outputs. Paths numbered `path_count` or higher add nothing.
/// `node_sums` has room for the nodes of a slice. It and the seeds must be zero, and are left so.
template <Scope scope, class Lane, class Sink>
GS_INLINE void sweep(const Path<Lane>& path, std::int64_t path_count, Lane* node_sums, Sink& sink) {
  const auto& model = path.model;
  const bool greeks = scope != Scope::price && path.program.greeks != Greeks::none;
  const Lane present = random::present<Lane>(path.paths, path_count);
  simulate_market<scope>(path);
  if (greeks) clear_seeds(path);

  // The first turn is for the market itself, and each later one for a scenario that bumps it.
  const int first = model.asset_count - 1;
  const int end = scope == Scope::everything ? model.scenario_count : model.asset_count;
  Lane difference(0);
  GS_NO_UNROLL
  for (int index = first; index < end; ++index) {
    const bool itself = scope != Scope::everything || index == first;
    const auto& scenario = model.scenarios[index];
    if (!itself) run_scenario<scope, false>(path, scenario);
    if (!itself && scenario.weight == 0) continue;
    const Lane value = value_trades<scope>(path, itself, present, sink);
    if (itself && greeks) reverse_market<scope>(path, present, node_sums, sink);
    if (itself) continue;
    difference = mul_add(scenario.weight, value, difference);
    if (scenario.output < 0) continue;
    add_outputs(sink, scenario.output, std::array{difference});
    difference = Lane(0);
  }
}

}  // namespace gridstride::finance::assets
