#pragma once

#include <cstdint>

#include "gridstride/fft.hpp"

namespace gridstride::fourier {

enum class Direction { forward, inverse };

/// As fft() and inverse_fft(), but with no checks and no scaling, for arrays on the device that start on a
/// multiple of a complex number's size. An inverse to reals spoils its input.
void transform(Context& context, Direction direction, const ConstView& from, const View& to, int axes);

/// That of an array's spectrum.
Shape spectrum_shape(const ConstView& values);

/// How many bytes to transform at a time. A CPU's passes before and after then find them in the cache. A GPU
/// gains less from that than it loses to launches, so there this only bounds the work arrays.
std::int64_t batch_bytes(Context& context);

}  // namespace gridstride::fourier
