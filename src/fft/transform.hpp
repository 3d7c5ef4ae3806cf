#pragma once

#include <cstdint>

#include "gridstride/fft.hpp"

namespace gridstride::fourier {

enum class Direction { forward, inverse };

/// Works like fft() and inverse_fft(), without checks or scaling. The arrays must be on the device, and
/// aligned to the size of a complex number. An inverse transform to reals overwrites its input.
void transform(Context& context, Direction direction, const ConstView& from, const View& to, int axes);

/// Returns the shape of an array's spectrum.
Shape spectrum_shape(const ConstView& values);

/// Returns how many bytes to transform at a time, so that a CPU's passes before and after find them in cache.
/// A GPU would lose more to launches than it gained, so there the size only bounds the work arrays.
std::int64_t batch_bytes(Context& context);

}  // namespace gridstride::fourier
