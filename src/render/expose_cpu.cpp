#include <atomic>

#include "render/film.hpp"
#include "runtime/threads.hpp"

namespace gridstride::tracing {

std::int64_t expose_on_cpu(int threads, const Shot& shot, Pixel* film, std::uint32_t first,
                           std::uint32_t count) {
  std::atomic<std::int64_t> rays = 0;
  runtime::share_out(threads, std::int64_t{shot.width} * shot.own_rows(), 1,
                     [&](std::int64_t pixel, std::int64_t end) {
                       std::int64_t traced = 0;
                       for (Path<true> path; pixel < end; ++pixel) {
                         for (std::uint32_t sample = first; sample < first + count; ++sample) {
                           path.start(shot, static_cast<std::uint32_t>(pixel), sample);
                           while (path.extend(shot)) {
                           }
                           film[pixel].add(path.radiance);
                           traced += std::exchange(path.rays, 0);
                         }
                       }
                       rays += traced;
                     });
  return rays;
}

}  // namespace gridstride::tracing
