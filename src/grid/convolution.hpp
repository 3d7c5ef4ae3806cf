#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/complex.hpp"
#include "core/views.hpp"
#include "gridstride/convolve.hpp"
#include "runtime/resources.hpp"

namespace gridstride::grid {

/// A pair of (rows, columns). A one-dimensional signal is one row.
using Extents = std::array<std::int64_t, 2>;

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

  [[nodiscard]] bool is_signal() const { return x_size[0] == 1 && h_size[0] == 1; }

  /// Computes one result by the defining sum. The fast loops pad with zeros, which would spread a NaN too
  /// far, so they call this to recompute any result that is not finite.
  template <class T>
  [[nodiscard]] GS_INLINE T at(std::int64_t row, std::int64_t column) const {
    row += origin[0];
    column += origin[1];
    T sum{};
    for (std::int64_t r = std::max<std::int64_t>(row - x_size[0] + 1, 0); r < std::min(h_size[0], row + 1);
         ++r) {
      const T* taps = static_cast<const T*>(h) + (r * h_size[1]);
      const T* values = static_cast<const T*>(x) + ((row - r) * x_size[1]);
      for (std::int64_t c = std::max<std::int64_t>(column - x_size[1] + 1, 0);
           c < std::min(h_size[1], column + 1); ++c)
        sum = multiply_add(taps[c], values[column - c], sum);
    }
    return sum;
  }
};

struct ConvolutionPlan {
  ConvolveMethod method = ConvolveMethod::direct;
  /// The size of each FFT. It is zero for the direct method and for the fused GPU kernel.
  Extents tile{};
  double nanoseconds = 0;
};

/// Returns the plan that a cost model of the device finds fastest, among those that `wanted` allows.
ConvolutionPlan plan_convolution(const runtime::Resources& device, const Convolution& problem,
                                 ConvolveMethod wanted);

/// Returns whether one tile covers the whole axis, and so needs no overlap.
bool holds_whole(const Convolution& problem, int axis, std::int64_t tile);
/// Returns the number of results that one tile gives along an axis.
std::int64_t tile_step(const Convolution& problem, int axis, std::int64_t tile);

inline constexpr int direct_piece = 1024;
/// Computes up to direct_piece results of one row by direct summation.
template <runtime::InstructionSet set>
void simd_entry_convolve(const Convolution& problem, std::int64_t row, std::int64_t first_column);
void convolve_directly_on_gpu(runtime::Gpu& gpu, const Convolution& problem);

inline constexpr int fused_length = 4096;
/// Returns the size of a segment in shared memory, which has one padding element in 17 to avoid bank
/// conflicts.
inline std::size_t fused_shared_bytes(Element element) {
  return size_of(complex_of(element)) * fused_length / 16 * 17;
}
/// Returns the overlap between segments, rounded up so that warps store whole 32-byte sectors.
GS_INLINE int fused_overlap(const Convolution& signal) {
  return round_up(static_cast<int>(signal.h_size[1]) - 1, 32);
}
void convolve_fused_on_gpu(runtime::Gpu& gpu, const Convolution& signal);

/// Convolves by overlap-save with FFTs of size `tile`. Returns false if the transforms overflowed.
bool convolve_by_tiles(Context& context, const Convolution& problem, const Extents& tile);

/// This is convolve() for arrays of i64 or u64, which it has checked.
ConvolveMethod convolve_integers(Context& context, const ConstView& x, const ConstView& h, const View& y,
                                 const ConvolveOptions& options);

}  // namespace gridstride::grid
