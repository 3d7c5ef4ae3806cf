/// Discrete Fourier transforms of any length, with NumPy's signs and scaling: by cuFFT on a GPU and FFTW on
/// the CPU, each loaded on first use. A context keeps its last 32 plans. Results repeat bit for bit with the
/// same library, device, thread count and alignment, and otherwise to rounding.
#pragma once

#include "gridstride/array.hpp"

namespace gridstride {

/// Over the last `axes` axes, 1 to 3; any before them are a batch. A complex `spectrum` may be `values`. That
/// of reals has n / 2 + 1 elements along the last axis, since the rest are their conjugates.
void fft(Context& context, const ConstView& values, const View& spectrum, int axes = 1);

/// Undoes fft(). Real `values` say by their shape whether the last length is odd, and leave out any part of
/// the spectrum that reals cannot have.
void inverse_fft(Context& context, const ConstView& spectrum, const View& values, int axes = 1);

/// The least even length from `least` on with no prime factor above 5. These transform fastest.
std::int64_t fast_length(std::int64_t least);

}  // namespace gridstride
