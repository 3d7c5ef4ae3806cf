#pragma once

#include <cstdint>
#include <functional>

namespace gridstride::runtime {

using Stretch = std::function<void(std::int64_t begin, std::int64_t end)>;

/// Covers [0, count) with stretches, on up to `threads` threads. A stretch is a multiple of `grain` but for
/// the last, and where they end depends on the threads. The first exception stops the rest, and is rethrown.
void share_out(int threads, std::int64_t count, std::int64_t grain, const Stretch& body);

/// Calls body(k) for each k below `count`, where each is worth a thread's while.
template <class Body>
void share_each(int threads, std::int64_t count, const Body& body) {
  share_out(threads, count, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) body(k);
  });
}

/// A grain for loops that take about a nanosecond an element.
inline constexpr std::int64_t light_grain = 16384;

}  // namespace gridstride::runtime
