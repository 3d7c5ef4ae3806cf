/// Walks along a path's curve, from each period's bond to its floating coupon and the next bond.
///
/// The logarithm of every later bond has the derivative -g_i by log(L_i + d), where g_i is the drift weight.
/// So each kind of payoff seeds the adjoint of forward i with the value of what it pays after that period
/// begins, in the same visit that values it.
#pragma once

#include "finance/rates/kernel/path.hpp"

namespace gridstride::finance::rates {

/// Returns the drift weights of a group of forwards. Taking four at once hides the special functions'
/// latency.
template <class Path>
GS_INLINE Group<typename Path::Lane> group_weights(const Path& path, int first) {
  return {path.weight(first), path.weight(first + 1), path.weight(first + 2), path.weight(first + 3)};
}

/// Calls `visit(i, g)` for the forwards from `first` up to `last`, with their drift weights g.
template <class Path, class Visit>
GS_INLINE void for_each_weight(const Path& path, int first, int last, const Visit& visit) {
  if constexpr (on_gpu) {
    GS_NO_UNROLL
    for (; first + group_size <= last; first += group_size) {
      const auto weights = group_weights(path, first);
      GS_UNROLL
      for (int r = 0; r < group_size; ++r) visit(first + r, weights[r]);
    }
  }
  GS_NO_UNROLL
  for (; first < last; ++first) visit(first, path.weight(first));
}

/// Discounts `bond` from a period's start to its end, and returns the decrease: the floating coupon's value.
template <class Lane>
GS_INLINE Lane take_coupon(Lane& bond, const Period<RealOf<Lane>> period, const Lane& weight) {
  const Lane coupon = bond * mul_add(period.scale, weight, Lane(period.shift));
  bond -= coupon;
  return coupon;
}

}  // namespace gridstride::finance::rates
