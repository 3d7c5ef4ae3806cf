/// Parallel primitives over whole arrays. Unless a comment says otherwise, shapes do not matter, a "number"
/// is a 32- or 64-bit integer, an f32 or an f64, and the result has the same bits on every device, except for
/// the sign and payload of a NaN that arithmetic produces.
/// Each throws InputError for a wrong type or size, before it writes anything.
#pragma once

#include <cstdint>
#include <vector>

#include "gridstride/array.hpp"

namespace gridstride {

/// y ← a·x + y, for reals. `a` and the product are rounded to their precision.
void axpy(Context& context, double a, const ConstView& x, const View& y);

/// Adds two arrays of numbers element by element. Integers wrap. `sum` may be `x` or `y`.
void add(Context& context, const ConstView& x, const ConstView& y, const View& sum);

/// These compute prefix sums, with and without each element itself. `sums` may be `values`. Integers wrap.
/// Reals are added in f64 in an order that depends on the device alone, so the devices agree to rounding.
void inclusive_scan(Context& context, const ConstView& values, const View& sums);
void exclusive_scan(Context& context, const ConstView& values, const View& sums);

/// Copies the numbers whose `keep` (bool or u8) is not zero to the front of `kept`, in order, and returns how
/// many. `kept` is as long as `values`, and the rest of it stays as it was.
std::int64_t compact(Context& context, const ConstView& values, const ConstView& keep, const View& kept);

/// Sorts numbers stably, ascending. −0 equals +0, and a NaN goes first or last according to its sign bit.
void sort(Context& context, const View& keys);
/// Sorts the keys in the same way, and moves `values`, which are numbers of any type, with them.
void sort(Context& context, const View& keys, const View& values);

/// Counts numbers or u8 in equal bins from `low` to `high`, one for each i64 of `counts`. As in NumPy, a bin
/// holds its lower edge, the last holds `high` too, and values outside or NaN are left out.
void histogram(Context& context, const ConstView& values, double low, double high, const View& counts);

/// Permutes the axes of any array: axis k of `to` is axis axes[k] of `from`. By default it reverses them.
void transpose(Context& context, const ConstView& from, const View& to, const std::vector<int>& axes = {});

/// to[i, j, ...] = from[i·strides[0] + j·strides[1] + ...], which gives slices, diagonals and broadcasts.
/// Strides count elements, and none is negative.
void copy_strided(Context& context, const ConstView& from, const Shape& strides, const View& to);

}  // namespace gridstride
