/// The GPU back end of <gridstride/parallel.hpp>. The views are already checked, non-empty and on the card.
#pragma once

#include <cstdint>

#include "gridstride/array.hpp"
#include "runtime/resources.hpp"

namespace gridstride::parallel {

/// sum ← a·x + y. Integers take `a` as 1.
void axpy_on_gpu(runtime::Gpu& gpu, double a, const ConstView& x, const ConstView& y, const View& sum);

void scan_reals_on_gpu(runtime::Gpu& gpu, const ConstView& values, const View& sums, bool inclusive);
void scan_integers_on_gpu(runtime::Gpu& gpu, const ConstView& values, const View& sums, bool inclusive);
std::int64_t compact_on_gpu(runtime::Gpu& gpu, const ConstView& values, const ConstView& keep,
                            const View& kept);
/// `values` may be null.
void sort_on_gpu(runtime::Gpu& gpu, const View& keys, const View* values);

}  // namespace gridstride::parallel
