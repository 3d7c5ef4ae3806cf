/// Moves a path's values a group of forwards at a time. Every count here is a multiple of group_size.
#pragma once

#include <array>

#include "finance/rates/kernel/payoff_program.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance::rates {

template <class Lane>
using Group = std::array<Lane, group_size>;

template <class Lane>
GS_INLINE Group<Lane> load_group(Column<Lane> from) {
  return {from[0], from[1], from[2], from[3]};
}

/// Loads from a path's history. A GPU bypasses its first-level cache, and leaves that to the tables.
template <class Lane>
GS_INLINE Group<Lane> load_history(Column<Lane> from) {
#ifdef __CUDA_ARCH__
  return {__ldcg(&from[0]), __ldcg(&from[1]), __ldcg(&from[2]), __ldcg(&from[3])};
#else
  return load_group(from);
#endif
}

template <class Lane>
GS_INLINE void store_group(const Group<Lane>& values, Column<Lane> to) {
  GS_UNROLL
  for (int r = 0; r < group_size; ++r) to[r] = values[r];
}

template <class Lane>
GS_INLINE void store_history(const Group<Lane>& values, Column<Lane> to) {
#ifdef __CUDA_ARCH__
  GS_UNROLL
  for (int r = 0; r < group_size; ++r) __stcg(&to[r], values[r]);
#else
  store_group(values, to);
#endif
}

/// Adds to a value in a path's history. On a GPU an atomic add avoids waiting for a load.
template <class Lane>
GS_INLINE void accumulate(Lane& sum, const Lane& value) {
#ifdef __CUDA_ARCH__
  atomicAdd(&sum, value);
#else
  sum += value;
#endif
}

/// Starts to bring a group of a GPU's history into its second-level cache.
template <class Lane>
GS_INLINE void prefetch_group([[maybe_unused]] Column<Lane> values) {
#ifdef __CUDA_ARCH__
  // The column points at this lane's own place in the first row. Lanes a group apart span all four rows.
  asm volatile("prefetch.global.L2 [%0];" ::"l"(values.data + ((group_size - 1) * threadIdx.x)));
#endif
}

/// Calls `use(first, group)` with what `load(first)` returns, for each group up to `count`. A GPU loads
/// several before it uses any, and so waits for them together.
template <class Load, class Use>
GS_INLINE void stream_groups(int count, const Load& load, const Use& use) {
  constexpr int together = on_gpu ? 5 : 1;
  int first = 0;
  GS_NO_UNROLL
  for (; first + (together * group_size) <= count; first += together * group_size) {
    std::array<decltype(load(0)), together> groups;
    GS_UNROLL
    for (int k = 0; k < together; ++k) groups[k] = load(first + (k * group_size));
    GS_UNROLL
    for (int k = 0; k < together; ++k) use(first + (k * group_size), groups[k]);
  }
  GS_NO_UNROLL
  for (; together > 1 && first < count; first += group_size) use(first, load(first));
}

/// Does the same for values in a path's history.
template <class Lane, class Use>
GS_INLINE void stream_history(Column<Lane> from, int count, const Use& use) {
  stream_groups(count, [&](int first) GS_INLINE_LAMBDA { return load_history(from.from(first)); }, use);
}

template <class Lane>
GS_INLINE void clear_groups(Column<Lane> values, int count) {
  GS_NO_UNROLL
  for (int first = 0; first < count; first += group_size, values = values.from(group_size))
    store_history({Lane(0), Lane(0), Lane(0), Lane(0)}, values);
}

}  // namespace gridstride::finance::rates
