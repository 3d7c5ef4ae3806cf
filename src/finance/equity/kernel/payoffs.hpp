/// Values payoffs at expiry. Prices use the plain payoff, and Greeks use conditional Monte Carlo: the noise
/// up to a trade's first date shifts all its log prices equally, so it can be integrated out exactly. That
/// makes the payoff smooth, even for digitals and barriers, and the result is differentiated along the path,
/// or compared with the result on a companion.
#pragma once

#include "finance/equity/kernel/path.hpp"

namespace gridstride::finance::equity {

/// The values on one path that a settlement's payoffs and their control variates depend on.
template <class Lane>
struct SettlementLevels {
  Lane level;
  Lane control;
  /// The logarithm of the lowest or highest price.
  Lane extreme;
};

template <int count, class Path, class Real, class Lane>
GS_INLINE void pay(const Path& path, const Settlement<Real>& settlement, const SettlementLevels<Lane>& fixing,
                   int first) {
  using L = Lanes<Lane>;
  std::array<Lane, 2 * count> paid;
  GS_UNROLL
  for (int k = 0; k < count; ++k) {
    const ExpiryPayoff<Real> expiry_payoff = path.program.payoffs[first + k];
    const Payoff<Real>& payoff = expiry_payoff.payoff;
    Lane held = path.present;
    if (settlement.barrier_side != 0) {
      held = held *
             L::if_greater(Lane(settlement.barrier_side) * (fixing.extreme - Lane(expiry_payoff.log_barrier)),
                           Lane(0), Lane(1 - expiry_payoff.knock_in), Lane(expiry_payoff.knock_in));
    }
    paid[2 * k] = L::if_greater(Lane(payoff.sign) * fixing.level, Lane(payoff.sign * payoff.strike),
                                held * mul_add(payoff.slope, fixing.level, Lane(payoff.constant)));
    paid[(2 * k) + 1] = path.present * L::max(Lane(expiry_payoff.control_sign) *
                                                  (fixing.control - Lane(expiry_payoff.control_strike)),
                                              Lane(0));
  }
  path.sink.add(paid, [first](int k) { return (2 * first) + k; });
}

/// Keeps a sum of prices that has underflowed out of logarithms and denominators.
template <class Lane>
GS_INLINE Lane floored(const Lane& sum) {
  return Lanes<Lane>::max(sum, Lane(RealOf<Lane>(1e-30)));
}

/// Returns the sum of a settlement's smoothed payoffs from index `first` on, before Settlement::power is
/// applied to the derivatives. `state` starts at the component of the path itself or of one companion, whose
/// log price is `log_spot`. The variance of the first period's noise is `components` slots after that noise.
template <class Lane, class Real>
GS_OUTLINE Smoothed<Lane> smooth_payoffs(const Program<Real>& program, const Settlement<Real>& settlement,
                                         int first, Column<Lane> state, int components,
                                         const Lane& log_spot) {
  Lane underlying = log_spot;
  if (settlement.underlying == Underlying::geometric) {
    underlying = state[settlement.log_sum] * Lane(settlement.inverse_dates);
  } else if (settlement.underlying == Underlying::arithmetic) {
    underlying = natural_log(floored(state[settlement.sum]) * Lane(settlement.inverse_dates));
  }
  const Lane extreme = settlement.barrier_side != 0 ? state[settlement.extreme] : Lane(0);
  const Lane replaced = Lane(settlement.replaced_share) * state[settlement.first_period_noise];
  const Lognormal<Lane> level(Lane(settlement.power) * (underlying - replaced),
                              Lane(settlement.power * settlement.power * settlement.smoothed_share) *
                                  state[settlement.first_period_noise + components]);

  Smoothed<Lane> total{Lane(0), Lane(0), Lane(0), Lane(0)};
  GS_NO_UNROLL
  for (int index = first; index < settlement.payoffs_end; ++index) {
    const ExpiryPayoff<Real> expiry_payoff = program.payoffs[index];
    total.add(Lane(expiry_payoff.weight),
              settlement.barrier_side == 0
                  ? smooth(expiry_payoff.payoff, level)
                  : smooth(expiry_payoff.payoff, level, extreme - replaced - Lane(expiry_payoff.log_barrier),
                           settlement.barrier_side * (1 - (2 * expiry_payoff.knock_in))));
  }
  return total;
}

/// Returns the derivatives of the underlying's logarithm, before Settlement::power is applied. The other
/// components are of no use.
template <class Path, class Real>
GS_INLINE auto log_underlying_slopes(const Path& path, const Settlement<Real>& settlement,
                                     const typename Path::Values& logarithm) {
  using Lane = Path::Lane;
  if (settlement.underlying == Underlying::spot) return logarithm;
  const bool arithmetic = settlement.underlying == Underlying::arithmetic;
  auto average = path.load(arithmetic ? settlement.sum : settlement.log_sum);
  const Lane scale =
      arithmetic ? Lanes<Lane>::reciprocal(floored(average[itself])) : Lane(settlement.inverse_dates);
  GS_UNROLL
  for (int k = by_carry; k < Path::components; ++k) average[k] = scale * average[k];
  return average;
}

/// Adds to the book's Greeks what each companion's smoothed payoffs are worth above the path's own `value`.
/// Each is valued in full, because a small bump can move a companion far from the path.
template <class Path, class Real, class Lane>
GS_INLINE void compare_companions(Path& path, const Settlement<Real>& settlement, int first,
                                  const typename Path::Values& logarithm, const Lane& value) {
  // The companions share one copy of the code. The inner loops index with constants, to stay in registers.
  GS_NO_UNROLL
  for (int companion = 0; companion < Path::companions; ++companion) {
    Lane log_spot(0);
    GS_UNROLL
    for (int k = 0; k < Path::companions; ++k)
      log_spot = k == companion ? logarithm[by_parameter + k] : log_spot;
    const Lane gain = smooth_payoffs(path.program, settlement, first,
                                     path.state.from(by_parameter + companion), Path::components, log_spot)
                          .value -
                      value;
    GS_UNROLL
    for (int k = 0; k < Path::companions; ++k) path.book[to_parameter + k] += k == companion ? gain : Lane(0);
  }
}

/// Adds a settlement's smoothed payoffs to the book's Greeks. Their derivatives are summed before the chain
/// rule is applied, so the cost of each payoff does not grow with the number of pathwise derivatives.
template <class Path, class Real>
GS_OUTLINE void differentiate_expiry_payoffs(Path& path, const Settlement<Real>& settlement, int first,
                                             Real time, const typename Path::Values& logarithm) {
  using Lane = Path::Lane;
  const Smoothed<Lane> total =
      smooth_payoffs(path.program, settlement, first, path.state, Path::components, logarithm[itself]);
  const Lane by_underlying = Lane(settlement.power) * total.by_centre;
  const Lane by_shift = by_underlying + total.by_extreme;
  const Lane curvature = Lane(settlement.power * settlement.power) * total.curvature;
  path.book[worth] += total.value;
  path.book[to_shift] += by_shift;
  path.book[to_shift_twice] += curvature;
  path.book[to_discount] = mul_add(-time, total.value, path.book[to_discount]);
  path.pull_back(by_underlying, log_underlying_slopes(path, settlement, logarithm));
  if (settlement.barrier_side != 0) path.pull_back(total.by_extreme, path.load(settlement.extreme));
  path.pull_back(Lane(-settlement.replaced_share) * by_shift, path.load(settlement.first_period_noise));
  path.pull_back(Lane(settlement.smoothed_share / 2) * curvature,
                 path.load(settlement.first_period_noise + Path::components));
  if constexpr (Path::companions > 0) compare_companions(path, settlement, first, logarithm, total.value);
}

/// Values the payoffs from index `first` up to the end of the settlement, and adds their Greeks if asked.
template <class Path, class Real>
GS_OUTLINE void settle(Path& path, const Settlement<Real>& settlement, int first, Real time,
                       const typename Path::Values& logarithm) {
  using Lane = Path::Lane;
  const auto level_of = [&](Underlying underlying, Real power) {
    if (underlying == Underlying::spot) return exp_bounded(logarithm[itself]);
    if (underlying == Underlying::arithmetic)
      return path.state[settlement.sum] * Lane(settlement.inverse_dates);
    return exp_bounded(path.state[settlement.sum + Path::components] *
                       Lane(power * settlement.inverse_dates));
  };
  const Lane level = level_of(settlement.underlying, settlement.power);
  const SettlementLevels<Lane> fixing{
      level, settlement.control == settlement.underlying ? level : level_of(settlement.control, 1),
      settlement.barrier_side != 0 ? path.state[settlement.extreme] : Lane(0)};
  int index = first;
  GS_NO_UNROLL
  for (; index + 4 <= settlement.payoffs_end; index += 4) pay<4>(path, settlement, fixing, index);
  GS_NO_UNROLL
  for (; index < settlement.payoffs_end; ++index) pay<1>(path, settlement, fixing, index);
  if (path.program.greeks != Greeks::none)
    differentiate_expiry_payoffs(path, settlement, first, time, logarithm);
}

}  // namespace gridstride::finance::equity
