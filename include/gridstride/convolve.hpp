#pragma once

#include "gridstride/array.hpp"

namespace gridstride {

/// As in SciPy.
enum class ConvolveMode {
  /// Wherever the two overlap at all.
  full,
  /// With the shape of `x`, from index (m − 1) / 2 of the full result on, where `h` has m elements.
  same,
  /// Where one lies wholly within the other.
  valid,
};

/// `overlap` transforms tiles of the larger array, and `whole` all of it at once.
enum class ConvolveMethod { automatic, direct, overlap, whole };

struct ConvolveOptions {
  ConvolveMode mode = ConvolveMode::full;
  /// `automatic` takes the one with the least estimated time.
  ConvolveMethod method = ConvolveMethod::automatic;
};

Shape convolved_shape(const Shape& x, const Shape& h, ConvolveMode mode = ConvolveMode::full);

/// Of two arrays with one axis or two, and of one real or complex type. Returns the method that it used.
///
/// The direct method's error is relative to each result's own terms, and the others' to the largest nearby.
/// With every method, a NaN or an infinity spoils just the results whose sums hold it, though transforms may
/// give NaN for an infinity. Where transforms overflow, the direct method takes over.
///
/// A long signal in host memory streams through a GPU in pieces, so it need not fit there.
ConvolveMethod convolve(Context& context, const ConstView& x, const ConstView& h, const View& y,
                        const ConvolveOptions& options = {});

}  // namespace gridstride
