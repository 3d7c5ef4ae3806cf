#include <atomic>

#include "render/film.hpp"
#include "runtime/threads.hpp"

namespace gridstride::tracing {
namespace {

/// Adds samples to a range of pixels, and returns the number of rays traced.
template <bool extended>
std::int64_t expose_pixels(const Shot& shot, Pixel* film, std::int64_t pixel, std::int64_t end,
                           std::uint32_t first, std::uint32_t count) {
  std::int64_t rays = 0;
  for (Path<true, extended> path; pixel < end; ++pixel) {
    for (std::uint32_t sample = first; sample < first + count; ++sample) {
      path.start(shot, static_cast<std::uint32_t>(pixel), sample);
      while (path.extend(shot)) {
      }
      film[pixel].add(path.radiance);
      rays += std::exchange(path.rays, 0);
    }
  }
  return rays;
}

}  // namespace

std::int64_t expose_on_cpu(int threads, const Shot& shot, Pixel* film, std::uint32_t first,
                           std::uint32_t count) {
  const auto expose = shot.world.extended ? expose_pixels<true> : expose_pixels<false>;
  std::atomic<std::int64_t> rays = 0;
  runtime::share_out(
      threads, std::int64_t{shot.width} * shot.own_rows(), 1,
      [&](std::int64_t pixel, std::int64_t end) { rays += expose(shot, film, pixel, end, first, count); });
  return rays;
}

}  // namespace gridstride::tracing
