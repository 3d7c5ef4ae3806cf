/// The claims on the grid at a fixture, and their adjoint. One walk along the curve serves all of them, so
/// the adjoint costs no more for each claim than the price does. All values are deflated by the numeraire.
#pragma once

#include <algorithm>
#include <array>

#include "core/exp2.hpp"
#include "finance/lmm_path.hpp"

namespace gridstride::finance {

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

/// Moves `bond` from the start of a period to its end, and returns the difference: the floating coupon's
/// value.
template <class Lane>
GS_INLINE Lane take_coupon(Lane& bond, const Period<RealOf<Lane>> period, const Lane& weight) {
  const Lane coupon = bond * mul_add(period.scale, weight, Lane(period.shift));
  bond -= coupon;
  return coupon;
}

/// The legs of a swap that grows by a period at a time.
template <class Lane>
struct Legs {
  /// The bond that pays at the swap's end.
  Lane bond;
  /// The first bond less the last, summed period by period so that nothing cancels.
  Lane floating = Lane(0);
  Lane annuity = Lane(0);

  GS_INLINE void extend(const Period<RealOf<Lane>> period, const Lane& weight) {
    floating += take_coupon(bond, period, weight);
    annuity = mul_add(period.accrual, bond, annuity);
  }

  [[nodiscard]] GS_INLINE Lane underlying(const Claim<RealOf<Lane>>& claim) const {
    return mul_add(claim.floating, floating, Lane(claim.fixed) * annuity);
  }
};

template <class Real>
GS_INLINE void warm_claims(const Program<Real>& program, const Swap& swap, int next) {
  constexpr int stretch = 64;
  if ((next - swap.first_claim) % stretch == 0 && swap.last_claim - next > 8)
    warm(program.claims + next, std::min(swap.last_claim - next, +stretch));
}

template <int count, class Path>
GS_INLINE void pay_claims(const Path& path, const Legs<typename Path::Lane>& legs, int first) {
  using Lane = Path::Lane;
  std::array<Lane, count> values;
  GS_UNROLL
  for (int k = 0; k < count; ++k) {
    const auto claim = path.program.claims[first + k];
    values[k] = Lanes<Lane>::max(legs.underlying(claim), Lane(claim.floor));
  }
  const int* outputs = path.program.claim_outputs + first;
  path.outputs.add(values, [outputs](int k) { return outputs[k]; });
}

/// Adds the fixture's claims to their trades. Takes the reciprocal of the numeraire on the fixture before,
/// and returns that on this one.
template <class Path, class Lane>
GS_OUTLINE Lane value_claims(const Path path, const Fixture fixture, const Lane& deflator) {
  Legs<Lane> legs{deflator};
  const auto extend = [&](int i, const Lane& weight) { legs.extend(path.program.periods[i], weight); };
  for_each_weight(path.curve, fixture.previous, fixture.period, extend);
  const Lane rolled = legs.bond;

  legs = {rolled};
  int reached = fixture.period;
  for (int index = fixture.first_swap; index < fixture.last_swap; ++index) {
    const Swap swap = path.program.swaps[index];
    for_each_weight(path.curve, reached, swap.end, extend);
    reached = swap.end;
    int claim = swap.first_claim;
    GS_NO_UNROLL
    for (; claim + 8 <= swap.last_claim; claim += 8) {
      warm_claims(path.program, swap, claim);
      pay_claims<8>(path, legs, claim);
    }
    if (claim < swap.last_claim) pay_claims<4>(path, legs, claim);
  }
  return rolled;
}

/// Adds the derivatives of the fixture's claims to the path's adjoint. Takes the book's value from the
/// fixtures after this one, and returns its value from this one on.
///
/// Raising log(L_i + d) shrinks every later bond by the drift weight g_i. So the derivative is -g_i times the
/// value of the book's payments after period i begins: all of them, less those that a walk has passed by
/// then.
template <class Path, class Lane>
GS_OUTLINE Lane differentiate_claims(const Path path, const Fixture fixture, const Lane& deflator,
                                     Lane later) {
  const auto& program = path.program;
  // The swaps that have ended so far pay `end_value - annuity_weight × (the annuity up to i)` after i begins.
  Lane end_value(0);
  Lane annuity_weight(0);
  Legs<Lane> legs{deflator};
  const auto seed = [&](int i, const Lane& weight) {
    path.adjoint[i] = mul_add(weight, mul_add(-annuity_weight, legs.annuity, end_value), path.adjoint[i]);
    legs.extend(program.periods[i], weight);
  };

  int reached = fixture.period;
  for (int index = fixture.first_swap; index < fixture.last_swap; ++index) {
    const Swap swap = program.swaps[index];
    for_each_weight(path.curve, reached, swap.end, seed);
    reached = swap.end;
    Lane floating(0);
    Lane fixed(0);
    GS_NO_UNROLL
    for (int first = swap.first_claim; first < swap.last_claim; first += 4) {
      warm_claims(program, swap, first);
      GS_UNROLL
      for (int k = 0; k < 4; ++k) {
        const auto claim = program.claims[first + k];
        const Lane held =
            Lanes<Lane>::if_greater(legs.underlying(claim), Lane(claim.floor), Lane(claim.weight));
        floating = mul_add(claim.floating, held, floating);
        fixed = mul_add(claim.fixed, held, fixed);
      }
    }
    later = mul_add(floating, legs.floating, mul_add(fixed, legs.annuity, later));
    end_value = mul_add(-floating, legs.bond, mul_add(fixed, legs.annuity, end_value));
    annuity_weight += fixed;
  }

  end_value = -end_value;
  annuity_weight = -annuity_weight;
  legs = {deflator};
  for_each_weight(path.curve, fixture.period, reached, seed);

  // The forwards that fixed since the fixture before are in the numeraire of everything from here on.
  for_each_weight(path.curve, fixture.previous, fixture.period, [&](int i, const Lane& weight) {
    path.adjoint[i] = mul_add(-weight, later, path.adjoint[i]);
  });
  return later;
}

}  // namespace gridstride::finance
