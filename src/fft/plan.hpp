#pragma once

#include <functional>

#include "fft/transform.hpp"
#include "runtime/resources.hpp"

namespace gridstride::fourier {

/// All that a plan depends on.
struct Problem {
  Direction direction;
  /// Of the values, not of their spectrum.
  Element element;
  Shape lengths;
  std::int64_t batch;
  bool in_place;
  /// Both arrays are, to 16 bytes.
  bool aligned;

  bool operator==(const Problem&) const = default;
};

using Plan = std::function<void(void* from, void* to)>;

/// FFTW looks at where the arrays are, and does not touch them.
Plan plan_on_cpu(int threads, const Problem& problem, void* from, void* to);
Plan plan_on_gpu(runtime::Gpu& gpu, const Problem& problem);

/// to = scale · from, for a spectrum on the device. If it is that of reals with these `lengths`, the bins
/// that hold their own conjugates get the symmetry that cuFFT relies on.
void prepare_inverse(Context& context, const ConstView& from, const View& to, const Shape& lengths,
                     bool real);

}  // namespace gridstride::fourier
