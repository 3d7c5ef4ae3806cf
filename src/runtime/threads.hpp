#pragma once

#include <cstdint>
#include <functional>

namespace gridstride::runtime {

/// Returns `threads`, or for 0 the number of cores. Throws InputError if it is out of range.
int threads_or_cores(int threads);

using Stretch = std::function<void(std::int64_t begin, std::int64_t end)>;

/// Runs `body` over [0, count) in chunks, on up to `threads` threads. Every chunk but the last is a multiple
/// of `grain`, and their ends depend on `threads`. The first exception stops the rest, and is rethrown.
void share_out(int threads, std::int64_t count, std::int64_t grain, const Stretch& body);

/// Calls body(k) in parallel for each k below `count`. Each call should be costly enough for a thread.
template <class Body>
void share_each(int threads, std::int64_t count, const Body& body) {
  share_out(threads, count, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) body(k);
  });
}

/// The `grain` for loops that take about a nanosecond per element.
inline constexpr std::int64_t light_grain = 16384;

}  // namespace gridstride::runtime
