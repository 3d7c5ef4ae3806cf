#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/complex.hpp"
#include "core/views.hpp"
#include "gridstride/convolve.hpp"
#include "runtime/resources.hpp"

namespace gridstride::grid {

/// Planes, rows and columns. An image is one plane, and a signal is one row.
using Extents = std::array<std::int64_t, 3>;

GS_INLINE std::int64_t index_in(const Extents& size, const Extents& place) {
  return (((place[0] * size[1]) + place[1]) * size[2]) + place[2];
}

/// A window of the full convolution of two arrays on the device, of which `h` is the smaller.
struct Convolution {
  Element element;
  const void* x;
  const void* h;
  void* y;
  Extents x_size;
  Extents h_size;
  Extents y_size;
  /// The position at which `y` starts in the full result.
  Extents origin;

  [[nodiscard]] bool is_image() const { return x_size[0] == 1 && h_size[0] == 1; }
  [[nodiscard]] bool is_signal() const { return is_image() && x_size[1] == 1 && h_size[1] == 1; }

  /// Returns the first tap along an axis that meets `x` in the result at `place`, and the one after the last.
  [[nodiscard]] GS_INLINE std::array<std::int64_t, 2> taps_at(int axis, std::int64_t place) const {
    place += origin[axis];
    return {std::max<std::int64_t>(place - x_size[axis] + 1, 0), std::min(h_size[axis], place + 1)};
  }

  /// Calls body(row of x, row of h) for each pair of rows that meet in one row of the result.
  template <class T, class Body>
  GS_INLINE void for_each_pair_of_rows(std::int64_t plane, std::int64_t row, const Body& body) const {
    for (auto [p, planes_end] = taps_at(0, plane); p < planes_end; ++p) {
      for (auto [r, rows_end] = taps_at(1, row); r < rows_end; ++r)
        body(static_cast<const T*>(x) + index_in(x_size, {origin[0] + plane - p, origin[1] + row - r, 0}),
             static_cast<const T*>(h) + index_in(h_size, {p, r, 0}));
    }
  }

  /// Computes one result by the defining sum. The fast loops pad with zeros, which would spread a NaN too
  /// far, so they call this to recompute any result that is not finite.
  template <class T>
  [[nodiscard]] GS_INLINE T at(const Extents& place) const {
    T sum{};
    for_each_pair_of_rows<T>(place[0], place[1], [&](const T* values, const T* taps) {
      for (auto [c, end] = taps_at(2, place[2]); c < end; ++c)
        sum = multiply_add(taps[c], values[origin[2] + place[2] - c], sum);
    });
    return sum;
  }
};

/// The two in the middle are a GPU's own transforms, and the last goes through the FFT library.
enum class ConvolutionEngine { direct, fused, four_step, tiles };

struct ConvolutionPlan {
  ConvolveMethod method;
  ConvolutionEngine engine;
  double nanoseconds;
  /// The size of each of the library's transforms.
  Extents tile{};
};

/// Returns the plans that `wanted` allows, from the fastest on by a cost model of the device.
std::vector<ConvolutionPlan> plan_convolution(const runtime::Resources& device, const Convolution& problem,
                                              ConvolveMethod wanted);

/// Returns whether one tile covers the whole axis, and so needs no overlap.
bool holds_whole(const Convolution& problem, int axis, std::int64_t tile);
/// Returns the number of results that one tile gives along an axis.
std::int64_t tile_step(const Convolution& problem, int axis, std::int64_t tile);

inline constexpr int direct_piece = 1024;
/// Computes up to direct_piece results of one row by direct summation.
template <runtime::InstructionSet set>
void simd_entry_convolve(const Convolution& problem, const Extents& first);
void convolve_directly_on_gpu(runtime::Gpu& gpu, const Convolution& problem);

inline constexpr int fused_length = 4096;
/// Returns the size of a segment in shared memory, which has one padding element in 17 to avoid bank
/// conflicts.
inline std::size_t fused_shared_bytes(Element element) {
  return size_of(complex_of(element)) * fused_length / 16 * 17;
}
/// Returns the overlap between segments, rounded up so that warps store whole 32-byte sectors.
GS_INLINE int fused_overlap(const Convolution& signal) {
  return round_up(static_cast<int>(signal.h_size[2]) - 1, 32);
}
void convolve_fused_on_gpu(runtime::Gpu& gpu, const Convolution& signal);

inline constexpr std::int64_t four_step_length = 256 * fused_length;
/// An image cut into strips of columns, each of which is read row after row as one long signal. A filter's
/// rows then lie `pitch` apart in one long filter (Kronecker substitution). A signal is a single row.
struct Strips {
  /// A row has `width` results, after `lead` columns that only feed them.
  std::int64_t width;
  std::int64_t lead;
  /// The points that each segment shares with the one before it.
  std::int64_t overlap;
  std::int64_t segments_a_strip;
  std::int64_t segments;

  [[nodiscard]] GS_INLINE std::int64_t pitch() const { return lead + width; }
};
/// Returns the cut with the fewest segments. It has none if the filter is too large.
Strips strips_for(const Convolution& image);
/// Convolves by overlap-save with FFTs of four_step_length. Returns false if a result is not finite.
bool convolve_in_four_steps_on_gpu(runtime::Gpu& gpu, const Convolution& image);

/// Convolves by overlap-save with FFTs of size `tile`. Returns false if the transforms overflowed.
bool convolve_by_tiles(Context& context, const Convolution& problem, const Extents& tile);

/// These take checked arrays of up to three axes, with zeros beyond their ends. The shape of `y` says which
/// part of the result is wanted, since each mode's is the middle. The second takes i64 or u64.
ConvolveMethod convolve_floats(Context& context, const ConstView& x, const ConstView& h, const View& y,
                               ConvolveMethod wanted);
ConvolveMethod convolve_integers(Context& context, const ConstView& x, const ConstView& h, const View& y,
                                 ConvolveMethod wanted);

/// Fills `extended` with `x` from the index −`before` on, along each axis. Both are on the device, and have
/// three axes.
void extend(Context& context, const ConstView& x, const Extents& before, ConvolveEdge edge,
            const View& extended);

}  // namespace gridstride::grid
