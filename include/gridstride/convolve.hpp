#pragma once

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

struct ConvolveOptions {
  ConvolveMode mode = ConvolveMode::full;
  /// `automatic` chooses the method with the least estimated time.
  ConvolveMethod method = ConvolveMethod::automatic;
};

Shape convolved_shape(const Shape& x, const Shape& h, ConvolveMode mode = ConvolveMode::full);

/// Convolves two 1-D or 2-D arrays of the same real or complex type. Returns the method that it used.
///
/// The direct method's error is relative to each result's own terms; the FFT methods' is relative to the
/// largest terms nearby. In every method, a NaN or an infinity affects only the results whose sums include
/// it, though an FFT may turn an infinity into NaN. Where an FFT overflows, the direct method takes over.
///
/// If `x` and `h` hold i64 or u64, `y` is of f32 or f64, and gets the exact sums rounded to its type.
///
/// A long signal in host memory streams through a GPU in pieces, so it need not fit there.
ConvolveMethod convolve(Context& context, const ConstView& x, const ConstView& h, const View& y,
                        const ConvolveOptions& options = {});

}  // namespace gridstride
