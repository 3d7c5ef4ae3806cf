/// Work on several ranks: the devices that one context names, or the processes of an MPI run.
///
/// price(), integrate(), render() and Flow divide their work by themselves. Under MPI every process makes
/// the same calls in the same order. An error on one rank is thrown on all. docs/using/ranks.md has the rest.
#pragma once

#include <cstdint>
#include <functional>

#include "gridstride/array.hpp"
#include "gridstride/exact_sum.hpp"

namespace gridstride {

/// A rank's part of an axis.
struct Slab {
  std::int64_t first = 0;
  std::int64_t count = 0;

  [[nodiscard]] constexpr std::int64_t end() const { return first + count; }
};

/// Returns this rank's part of `count` items, which are split in order and evenly. It may be empty.
Slab slab_of(const Context& context, std::int64_t count);

/// Calls `body` once on each rank, with that rank's own context. Each device of a list gets a thread, and the
/// first uses the caller's. The body must not swallow exceptions of types that it does not know.
void on_every_rank(Context& context, const std::function<void(Context&)>& body);

// The functions below are collective: every rank must call them, with its own context.

/// Returns the total of all the ranks' sums.
ExactSum merged(Context& context, const ExactSum& own);

/// Transposes a matrix whose rows are shared among the ranks in order. `from` is [this rank's rows, all the
/// columns], and `to` is [this rank's columns, all the rows]. Slabs may be of any sizes, and empty.
void distributed_transpose(Context& context, const ConstView& from, const View& to);

}  // namespace gridstride
