/// Values the swaps, swaptions, caplets and floorlets whose dates lie on the model's grid, and computes their
/// pathwise adjoint. One pass along the curve serves all the payoffs of an event date, so the adjoint costs
/// no more for each payoff than the price does. All values are deflated by the numeraire.
#pragma once

#include <algorithm>
#include <array>

#include "finance/rates/kernel/coupons.hpp"

namespace gridstride::finance::rates {

/// The values of the legs of a swap, which is built up one period at a time.
template <class Lane>
struct Legs {
  /// The value of the zero-coupon bond that matures at the swap's end.
  Lane bond;
  /// The floating leg equals the first bond minus the last, but is summed by coupon to avoid cancellation.
  Lane floating = Lane(0);
  Lane annuity = Lane(0);

  GS_INLINE void extend(const Period<RealOf<Lane>> period, const Lane& weight) {
    floating += take_coupon(bond, period, weight);
    annuity = mul_add(period.accrual, bond, annuity);
  }

  [[nodiscard]] GS_INLINE Lane underlying(const SwapPayoff<RealOf<Lane>>& payoff) const {
    return mul_add(payoff.floating, floating, Lane(payoff.fixed) * annuity);
  }
};

/// The multiples of a swap's floating leg and of its annuity that the book holds on a path.
template <class Lane>
struct LegsHeld {
  Lane floating = Lane(0);
  Lane fixed = Lane(0);
};

template <int count, class Path, class Lane>
GS_INLINE void pay_swaps(const Path& path, const Legs<Lane>& legs, int first, LegsHeld<Lane>& held) {
  std::array<SwapPayoff<RealOf<Lane>>, count> payoffs;
  std::array<Lane, count> values;
  GS_UNROLL
  for (int k = 0; k < count; ++k) {
    payoffs[k] = path.program.payoffs.swap_payoffs[first + k];
    values[k] = Lanes<Lane>::max(legs.underlying(payoffs[k]), Lane(payoffs[k].floor));
  }
  if (path.greeks) {
    GS_UNROLL
    for (int k = 0; k < count; ++k) {
      const Lane weight = Lanes<Lane>::if_greater(values[k], Lane(payoffs[k].floor), Lane(payoffs[k].weight));
      held = {mul_add(payoffs[k].floating, weight, held.floating),
              mul_add(payoffs[k].fixed, weight, held.fixed)};
    }
  }
  const int* outputs = path.program.payoffs.payoff_outputs + first;
  path.outputs.add(values, [outputs](int k) { return outputs[k]; });
}

/// Adds the payoffs on one swap to their trades' outputs.
template <class Path, class Lane>
GS_INLINE LegsHeld<Lane> pay_swap(const Path& path, const Legs<Lane>& legs, const Swap& swap) {
  constexpr int stretch = 64;
  LegsHeld<Lane> held;
  int payoff = swap.first_payoff;
  GS_NO_UNROLL
  for (; payoff + 8 <= swap.last_payoff; payoff += 8) {
    if ((payoff - swap.first_payoff) % stretch == 0 && swap.last_payoff - payoff > 8)
      warm(path.program.payoffs.swap_payoffs + payoff, std::min(swap.last_payoff - payoff, +stretch));
    pay_swaps<8>(path, legs, payoff, held);
  }
  if (payoff < swap.last_payoff) pay_swaps<4>(path, legs, payoff, held);
  return held;
}

/// Adds the event date's payoffs to their trades' outputs. With Greeks it also seeds their adjoint, and
/// returns their value to the book.
///
/// The second pass seeds each forward as if no swap had ended by its period, and the first pass cancels that
/// for the swaps that have.
template <class Path, class Lane>
GS_OUTLINE Lane value_grid_payoffs(const Path path, const EventDate event, const Lane& deflator) {
  // The swaps passed so far would give period i the seed `end_value - annuity_weight × (annuity up to i)`.
  Lane end_value(0);
  Lane annuity_weight(0);
  Lane value(0);
  Legs<Lane> legs{deflator};
  const auto extend = [&](int i, const Lane& weight) GS_INLINE_LAMBDA {
    if (path.greeks) path.seed(event.seeds, i, weight, mul_add(annuity_weight, legs.annuity, -end_value));
    legs.extend(path.program.periods[i], weight);
  };

  int reached = event.period;
  for (int index = event.first_swap; index < event.last_swap; ++index) {
    const Swap swap = path.program.payoffs.swaps[index];
    for_each_weight(path, reached, swap.end, extend);
    reached = swap.end;
    const auto [floating, fixed] = pay_swap(path, legs, swap);
    value = mul_add(floating, legs.floating, mul_add(fixed, legs.annuity, value));
    end_value = mul_add(-floating, legs.bond, mul_add(fixed, legs.annuity, end_value));
    annuity_weight += fixed;
  }
  if (!path.greeks) return value;

  end_value = -end_value;
  annuity_weight = -annuity_weight;
  legs = {deflator};
  for_each_weight(path, event.period, reached, extend);
  return value;
}

}  // namespace gridstride::finance::rates
