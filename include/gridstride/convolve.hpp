#pragma once

#include <optional>

#include "gridstride/array.hpp"

namespace gridstride {

/// The part of the convolution to return. The modes are the same as SciPy's.
enum class ConvolveMode {
  /// Every position at which the two arrays overlap at all.
  full,
  /// The part with the shape of `x` that starts at index (m − 1) / 2, where `h` has m elements.
  same,
  /// The positions at which one array lies wholly within the other.
  valid,
};

/// `overlap` applies the FFT to tiles of the larger array, and `whole` to all of it at once.
enum class ConvolveMethod { automatic, direct, overlap, whole };

/// What lies beyond the ends of `x`. For a b c d, the rules are those of scipy.ndimage:
enum class ConvolveEdge {
  /// 0 0 | a b c d | 0 0
  zero,
  /// b a | a b c d | d c
  reflect,
  /// a a | a b c d | d d
  nearest,
  /// c d | a b c d | a b
  wrap,
  /// c b | a b c d | c b
  mirror,
};

struct ConvolveOptions {
  ConvolveMode mode = ConvolveMode::full;
  /// `automatic` chooses the method with the least estimated time.
  ConvolveMethod method = ConvolveMethod::automatic;
  ConvolveEdge edge = ConvolveEdge::zero;
  /// If this is given, `h` has one axis, and filters each line of `x` along this one. −1 is the last.
  std::optional<int> axis{};
};

Shape convolved_shape(const Shape& x, const Shape& h, ConvolveMode mode = ConvolveMode::full,
                      std::optional<int> axis = {});

/// Convolves two arrays of the same real or complex type. Without `options.axis`, both have one, two or three
/// axes. Returns the method that it used.
///
/// The direct method's error is relative to each result's own terms; the FFT methods' is relative to the
/// largest terms nearby. In every method, a NaN or an infinity affects only the results whose sums include
/// it, though an FFT may turn an infinity into NaN. Where an FFT overflows, the direct method takes over.
///
/// If `x` and `h` hold i64 or u64, `y` is of f32 or f64, and gets the exact sums rounded to its type.
///
/// A long signal in host memory streams through a GPU in pieces, so it need not fit there, unless it has an
/// edge rule.
ConvolveMethod convolve(Context& context, const ConstView& x, const ConstView& h, const View& y,
                        const ConvolveOptions& options = {});

}  // namespace gridstride
