/// Discrete Fourier transforms of any length, with NumPy's signs and scaling: by cuFFT on a GPU and FFTW or
/// pocketfft on the CPU, each loaded on first use. A context keeps its last 32 plans. Results repeat bit for
/// bit with the same library, device, thread count and alignment, and otherwise to rounding.
#pragma once

#include "gridstride/array.hpp"

namespace gridstride {

/// Transforms the last `axes` axes (1 to 3); earlier axes form a batch. Complex values may be transformed in
/// place. A spectrum of real values has n / 2 + 1 elements on the last axis, as the rest are conjugates.
void fft(Context& context, const ConstView& values, const View& spectrum, int axes = 1);

/// Inverts fft(). If `values` is real, its shape determines whether the last length is odd, and any part of
/// the spectrum that a real signal cannot have is ignored.
void inverse_fft(Context& context, const ConstView& spectrum, const View& values, int axes = 1);

/// Returns the smallest even length ≥ `least` with no prime factor above 5. Such lengths transform fastest.
std::int64_t fast_length(std::int64_t least);

}  // namespace gridstride
