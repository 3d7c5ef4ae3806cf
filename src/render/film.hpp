#pragma once

#include "render/path.hpp"
#include "runtime/ranks.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::tracing {

/// A pixel's sums. Samples are added in order, so they do not depend on how the work is split.
struct Pixel {
  Exact sum;
  double squares;

  GS_INLINE void add(Vec sample) {
    const Exact wide = sample.as<double>();
    sum = sum + wide;
    squares += luminance(wide) * luminance(wide);
  }
};

/// The sums of a rank's rows of one picture, on the device.
class Film {
 public:
  Film(Context& context, const Shot& shot);

  /// Adds `count` samples to every pixel, and returns the number of rays traced.
  std::int64_t expose(std::int64_t count);
  [[nodiscard]] std::int64_t samples() const { return samples_; }

  /// Returns the picture as RenderResult holds it; ranks other than 0 get an empty one. Throws RunError if a
  /// pixel is not finite.
  [[nodiscard]] std::vector<float> picture() const;
  [[nodiscard]] double noise() const;

 private:
  Context& context_;
  runtime::Workspace work_;
  const Shot& shot_;
  std::int64_t pixels_;
  Pixel* sums_;
  std::int64_t samples_ = 0;
};

/// These add `count` samples to every pixel, starting at sample `first`, and return the rays traced.
std::int64_t expose_on_cpu(int threads, const Shot& shot, Pixel* film, std::uint32_t first,
                           std::uint32_t count);
std::int64_t expose_on_gpu(runtime::Gpu& gpu, const Shot& shot, Pixel* film, std::uint32_t first,
                           std::uint32_t count);

}  // namespace gridstride::tracing
