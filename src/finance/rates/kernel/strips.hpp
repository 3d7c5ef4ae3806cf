/// Values the caplets and floorlets of many trades, which on one date share two floating coupons.
///
/// Each trade's price is a sum over paths, and a path's adjoint is a sum over trades. So the caplets are
/// visited twice, first with a caplet in each slot of a lane, and then with a path in each. Neither visit has
/// to add across a lane.
#pragma once

#include "finance/rates/kernel/coupons.hpp"

// A CPU overlaps the turns of a loop by itself.
#ifdef __CUDACC__
#define GS_UNROLL_ON_GPU GS_UNROLL
#else
#define GS_UNROLL_ON_GPU GS_NO_UNROLL
#endif

namespace gridstride::finance::rates {

/// Returns the value of a caplet's cash flows, in units of the bond at its start. Both visits call this, and
/// so agree on which caplets are exercised.
template <class Lane, class Terms, class Coupon>
GS_INLINE Lane caplet_underlying(const Terms& bond, const Terms& first, const Terms& second,
                                 const Coupon& first_coupon, const Coupon& second_coupon) {
  return mul_add(second, second_coupon, mul_add(first, first_coupon, Lane(bond)));
}

/// Returns the terms of the caplets from `first` on, with one caplet in each slot.
template <class Path>
GS_INLINE auto load_caplets(const Path& path, int first) {
  return Lanes<typename Path::Lane>::template generate<3>([&](int slot) {
    const auto caplet = path.program.payoffs.caplets[first + path.outputs.place(slot)];
    return std::array{caplet.bond, caplet.first_coupon, caplet.second_coupon};
  });
}

/// Adds to the outputs of the caplets from `first` on. `markets` has each path's bond and its two coupons.
template <class Path, class Lane, class Markets>
GS_INLINE void pay_caplets(const Path& path, int first, const std::array<Lane, 3>& terms,
                           const Markets& markets) {
  const auto* outputs = path.program.payoffs.caplet_outputs + first;
  const auto [share] = Lanes<Lane>::template generate<1>(
      [&](int slot) { return std::array{outputs[path.outputs.place(slot)].share}; });
  Lane paid(0);
  Lane bonds(0);
  GS_UNROLL_ON_GPU
  for (int other = 0; other < Path::Outputs::width; ++other) {
    const auto market = markets[other];
    const Lane value = caplet_underlying<Lane>(terms[0], terms[1], terms[2], market[1], market[2]);
    const Lane bond = Lanes<Lane>::if_greater(value, Lane(0), Lane(market[0]));
    paid = mul_add(bond, value, paid);
    bonds += bond;
  }
  path.outputs.add_each(paid * share, [outputs](int place) { return outputs[place].trade; });
  if (!path.greeks) return;
  const auto [weight] = Lanes<Lane>::template generate<1>([&](int slot) {
    return std::array{path.program.payoffs.caplets[first + path.outputs.place(slot)].weight};
  });
  path.outputs.add_each(bonds * weight, [outputs](int place) { return outputs[place].residual; });
}

/// Adds the multiples of the bond and of the two coupons that the caplets from `first` on give each path.
template <class Path, class Lane>
GS_INLINE void hold_caplets(const Path& path, int first, const Lane& first_coupon, const Lane& second_coupon,
                            std::array<Lane, 3>& held) {
  const auto* caplets = path.program.payoffs.caplets + first;
  GS_UNROLL_ON_GPU
  for (int k = 0; k < Path::Outputs::width; ++k) {
    const auto caplet = caplets[k];
    const Lane value = caplet_underlying<Lane>(caplet.bond, caplet.first_coupon, caplet.second_coupon,
                                               first_coupon, second_coupon);
    const Lane weight = Lanes<Lane>::if_greater(value, Lane(0), Lane(caplet.weight));
    held = {mul_add(caplet.bond, weight, held[0]), mul_add(caplet.first_coupon, weight, held[1]),
            mul_add(caplet.second_coupon, weight, held[2])};
  }
}

/// Adds a strip's caplets to their trades' outputs. With Greeks it also seeds their adjoint, and returns
/// their value to the book.
template <class Path, class Lane>
GS_OUTLINE Lane value_strip(const Path path, const EventDate& event, const Strip strip,
                            const Lane& deflator) {
  constexpr int width = Path::Outputs::width;
  const auto* periods = path.program.periods;
  auto terms = load_caplets(path, strip.first_caplet);
  Lane lead = deflator;
  GS_NO_UNROLL
  for (int i = event.period; i < strip.first; ++i) take_coupon(lead, periods[i], path.weight(i));
  const std::array weights{path.weight(strip.first), path.weight(strip.first + 1)};
  Lane middle(1);
  const Lane first_coupon = take_coupon(middle, periods[strip.first], weights[0]);
  Lane end = middle;
  const Lane second_coupon = take_coupon(end, periods[strip.first + 1], weights[1]);

  const auto markets = path.outputs.of_all_paths(std::array{lead, first_coupon, second_coupon});
  std::array held{Lane(0), Lane(0), Lane(0)};
  GS_NO_UNROLL
  for (int first = strip.first_caplet; first < strip.last_caplet; first += width) {
    // This load also brings the terms into a GPU's cache for the second visit.
    const auto next = load_caplets(path, first + width < strip.last_caplet ? first + width : first);
    pay_caplets(path, first, terms, markets);
    if (path.greeks) hold_caplets(path, first, first_coupon, second_coupon, held);
    terms = next;
  }
  if (!path.greeks) return Lane(0);

  const Lane value = lead * caplet_underlying<Lane>(held[0], held[1], held[2], first_coupon, second_coupon);
  GS_NO_UNROLL
  for (int i = event.period; i < strip.first; ++i) path.seed(event.seeds, i, path.weight(i), value);
  path.seed(event.seeds, strip.first, weights[0], lead * mul_add(held[2], second_coupon, -held[1] * middle));
  if (strip.first + 1 < strip.last)
    path.seed(event.seeds, strip.first + 1, weights[1], -lead * held[2] * end);
  return value;
}

}  // namespace gridstride::finance::rates
