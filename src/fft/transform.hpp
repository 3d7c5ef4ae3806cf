#pragma once

#include <cstdint>
#include <functional>

#include "gridstride/fft.hpp"
#include "runtime/resources.hpp"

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

/// The description of a transform: everything that its plan depends on.
struct Problem {
  Direction direction;
  /// The element type of the values, not of their spectrum.
  Element element;
  Shape lengths;
  std::int64_t batch;
  bool in_place;
  /// Whether both arrays are aligned to 16 bytes.
  bool aligned;

  bool operator==(const Problem&) const = default;
};

using Plan = std::function<void(void* from, void* to)>;

/// Planning may use the arrays' addresses, but does not read or write them.
Plan plan_on_cpu(int threads, const Problem& problem, void* from, void* to);
Plan plan_on_gpu(runtime::Gpu& gpu, const Problem& problem);

/// Divides a spectrum on the device by the number of points in `lengths`. If `real` is set, it also enforces
/// the Hermitian symmetry that cuFFT relies on, in the columns that hold their own conjugates.
void prepare_inverse(Context& context, const ConstView& from, const View& to, const Shape& lengths,
                     bool real);

}  // namespace gridstride::fourier
