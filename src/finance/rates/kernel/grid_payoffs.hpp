/// Values the swaps, swaptions, caplets and floorlets whose dates lie on the model's grid, and computes their
/// pathwise adjoint. One pass along the curve serves all the payoffs of an event date, so the adjoint costs
/// no more for each payoff than the price does. All values are deflated by the numeraire.
#pragma once

#include <algorithm>
#include <array>

#include "core/exp2.hpp"
#include "finance/rates/kernel/path.hpp"

namespace gridstride::finance::rates {

/// Calls `visit(i, g)` for the forwards from `first` up to `last`, with their drift weights g. The weights
/// are computed four at a time, which hides the latency of the special functions.
template <class Lane, class Visit>
GS_INLINE void for_each_weight(Column<Lane> curve, int first, int last, const Visit& visit) {
  const auto weight = [&](int i) { return logistic2(std::array{curve[i]})[0]; };
  GS_NO_UNROLL
  for (; first + 4 <= last; first += 4) {
    const std::array weights{weight(first), weight(first + 1), weight(first + 2), weight(first + 3)};
    GS_UNROLL
    for (int k = 0; k < 4; ++k) visit(first + k, weights[k]);
  }
  GS_NO_UNROLL
  for (; first < last; ++first) visit(first, weight(first));
}

/// Discounts `bond` from a period's start to its end, and returns the decrease: the floating coupon's value.
template <class Lane>
GS_INLINE Lane take_coupon(Lane& bond, const Period<RealOf<Lane>> period, const Lane& weight) {
  const Lane coupon = bond * mul_add(period.scale, weight, Lane(period.shift));
  bond -= coupon;
  return coupon;
}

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

template <class Real>
GS_INLINE void prefetch_payoffs(const Program<Real>& program, const Swap& swap, int next) {
  constexpr int stretch = 64;
  if ((next - swap.first_payoff) % stretch == 0 && swap.last_payoff - next > 8)
    warm(program.swap_payoffs + next, std::min(swap.last_payoff - next, +stretch));
}

template <int count, class Path>
GS_INLINE void pay_swaps(const Path& path, const Legs<typename Path::Lane>& legs, int first) {
  using Lane = Path::Lane;
  std::array<Lane, count> values;
  GS_UNROLL
  for (int k = 0; k < count; ++k) {
    const auto payoff = path.program.swap_payoffs[first + k];
    values[k] = Lanes<Lane>::max(legs.underlying(payoff), Lane(payoff.floor));
  }
  const int* outputs = path.program.payoff_outputs + first;
  path.outputs.add(values, [outputs](int k) { return outputs[k]; });
}

/// Adds the event date's payoffs to their trades' outputs. `deflator` is the reciprocal of the numeraire on
/// the previous event date, and the result is its reciprocal on this one.
template <class Path, class Lane>
GS_OUTLINE Lane value_grid_payoffs(const Path path, const EventDate event, const Lane& deflator) {
  Legs<Lane> legs{deflator};
  const auto extend = [&](int i, const Lane& weight) { legs.extend(path.program.periods[i], weight); };
  for_each_weight(path.curve, event.previous, event.period, extend);
  const Lane rolled = legs.bond;

  legs = {rolled};
  int reached = event.period;
  for (int index = event.first_swap; index < event.last_swap; ++index) {
    const Swap swap = path.program.swaps[index];
    for_each_weight(path.curve, reached, swap.end, extend);
    reached = swap.end;
    int payoff = swap.first_payoff;
    GS_NO_UNROLL
    for (; payoff + 8 <= swap.last_payoff; payoff += 8) {
      prefetch_payoffs(path.program, swap, payoff);
      pay_swaps<8>(path, legs, payoff);
    }
    if (payoff < swap.last_payoff) pay_swaps<4>(path, legs, payoff);
  }
  return rolled;
}

/// Adds the derivatives of the event date's payoffs to the path's adjoint. `later` is the book's value from
/// later event dates, and the result is that plus the value of these payoffs.
///
/// The logarithm of every later bond has the derivative -g_i by log(L_i + d), where g_i is the drift weight.
/// So the adjoint gains -g_i times the value of the payments after period i begins. The second pass below
/// applies that formula to every swap, and the first cancels it for the swaps that have ended by period i.
template <bool smile, class Path, class Lane>
GS_OUTLINE Lane differentiate_grid_payoffs(const Path path, const EventDate event, const Lane& deflator,
                                           Lane later) {
  const auto& program = path.program;
  // For the swaps passed so far, that formula's value is `end_value - annuity_weight × (annuity up to i)`.
  Lane end_value(0);
  Lane annuity_weight(0);
  Legs<Lane> legs{deflator};
  const auto seed = [&](int i, const Lane& weight) {
    path.template seed<smile>(i, weight, mul_add(annuity_weight, legs.annuity, -end_value));
    legs.extend(program.periods[i], weight);
  };

  int reached = event.period;
  for (int index = event.first_swap; index < event.last_swap; ++index) {
    const Swap swap = program.swaps[index];
    for_each_weight(path.curve, reached, swap.end, seed);
    reached = swap.end;
    Lane floating(0);
    Lane fixed(0);
    GS_NO_UNROLL
    for (int first = swap.first_payoff; first < swap.last_payoff; first += 4) {
      prefetch_payoffs(program, swap, first);
      GS_UNROLL
      for (int k = 0; k < 4; ++k) {
        const auto payoff = program.swap_payoffs[first + k];
        const Lane held =
            Lanes<Lane>::if_greater(legs.underlying(payoff), Lane(payoff.floor), Lane(payoff.weight));
        floating = mul_add(payoff.floating, held, floating);
        fixed = mul_add(payoff.fixed, held, fixed);
      }
    }
    later = mul_add(floating, legs.floating, mul_add(fixed, legs.annuity, later));
    end_value = mul_add(-floating, legs.bond, mul_add(fixed, legs.annuity, end_value));
    annuity_weight += fixed;
  }

  end_value = -end_value;
  annuity_weight = -annuity_weight;
  legs = {deflator};
  for_each_weight(path.curve, event.period, reached, seed);

  // Forwards that fixed since the previous event date are in the numeraire of this and every later payoff.
  for_each_weight(path.curve, event.previous, event.period,
                  [&](int i, const Lane& weight) { path.template seed<smile>(i, weight, later); });
  return later;
}

}  // namespace gridstride::finance::rates
