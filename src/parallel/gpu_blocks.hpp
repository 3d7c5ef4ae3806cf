/// The GPU back end of <gridstride/parallel.hpp>, and what it shares with the CPU's. The views are already
/// checked, non-empty and on the card.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/views.hpp"
#include "gridstride/array.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "runtime/resources.hpp"

namespace gridstride::parallel {

/// Throws InputError if the context is on a GPU and the caller's function has no kernel. Running the function
/// on the CPU instead is not possible, because its pointers would be to GPU memory.
void require_kernel(const Context& context, const void* kernel);

/// sum ← a·x + y. Integers take `a` as 1.
void axpy_on_gpu(runtime::Gpu& gpu, double a, const ConstView& x, const ConstView& y, const View& sum);

void scan_reals_on_gpu(runtime::Gpu& gpu, const ConstView& values, const View& sums, bool inclusive);
void scan_integers_on_gpu(runtime::Gpu& gpu, const ConstView& values, const View& sums, bool inclusive);
std::int64_t compact_on_gpu(runtime::Gpu& gpu, const ConstView& values, const ConstView& keep,
                            const View& kept);
/// `values` may be null.
void sort_on_gpu(runtime::Gpu& gpu, const View& keys, const View* values);

/// Equal bins, whose edges are those of NumPy's linspace.
struct Bins {
  double low;
  double high;
  int count;
  double width = (high - low) / count;
  double per_unit = count / (high - low);

  /// Returns a value's bin, or −1 if it is outside. For f32 values the edges are rounded to f32, as in NumPy.
  template <class T>
  [[nodiscard]] GS_INLINE int of(T given) const {
    using Edge = std::conditional_t<std::is_same_v<T, float>, float, double>;
    const auto value = static_cast<Edge>(given);
    const bool inside = value >= static_cast<Edge>(low) && value <= static_cast<Edge>(high);
    if (!inside) return -1;
    const int guess = std::min(static_cast<int>((value - low) * per_unit), count - 1);
    // Rounding can put the guess one off for a value at an edge.
    const double place = guess;
    if (value < static_cast<Edge>((place * width) + low)) return guess - 1;
    return guess + 1 < count && value >= static_cast<Edge>(((place + 1) * width) + low) ? guess + 1 : guess;
  }
};

template <class Body>
void with_countable(Element element, const Body& body) {
  with_type<std::uint8_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double>(element,
                                                                                                   body);
}

void histogram_on_gpu(runtime::Gpu& gpu, const ConstView& values, const Bins& bins, std::int64_t* counts);

}  // namespace gridstride::parallel
