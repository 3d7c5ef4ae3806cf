/// Pointer chasing: each load's address is the result of the last, in a random order that no prefetcher can
/// guess. The time of a hop is then the latency of the nearest cache that holds the whole ring.
#include <numeric>
#include <random>

#include "core/figures.hpp"
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"
#include "probe/plateaus.hpp"
#include "runtime/stopwatch.hpp"

#if GRIDSTRIDE_CUDA
#include "probe/kernels.cuh"
#endif

namespace gridstride::probing {
namespace {

/// A link is the first word of a cache line, and holds the address of the next.
struct Link {
  const Link* next;
};

/// A ring of links. Calling it for every k joins them.
struct Ring {
  Link* links;
  std::int64_t lines;
  int words_a_line;
  /// The indices of the cache lines in the order of the chase, on the device.
  const std::uint32_t* order;

  [[nodiscard]] GS_INLINE Link* link(std::int64_t line) const { return links + (line * words_a_line); }
  GS_INLINE void operator()(std::int64_t k) const { link(order[k])->next = link(order[(k + 1) % lines]); }
};

struct Walk {
  const Link* at;
  double seconds;
};

#if GRIDSTRIDE_CUDA
__device__ const Link* follow(const Link* link) {
  const Link* next = nullptr;
  asm volatile("ld.global.ca.u64 %0, [%1];" : "=l"(next) : "l"(link));
  return next;
}

/// A launch empties the first-level cache. So the block goes once round the ring, quickly, which leaves the
/// caches as a long chase would. Then one thread is timed.
__global__ void chase(Ring ring, std::int64_t done, const Link* at, int hops, Walk* walk) {
  bool broken = false;
  for (std::int64_t k = threadIdx.x; k < ring.lines; k += blockDim.x)
    broken |= follow(ring.link(load_past_first_level(ring.order + ((done + k) % ring.lines)))) == nullptr;
  if (__syncthreads_or(static_cast<int>(broken)) != 0 || threadIdx.x > 0) return;
  const std::uint64_t start = nanoseconds_now();
  for (int hop = 0; hop < hops; ++hop) at = follow(at);
  if (at != nullptr) *walk = {at, 1e-9 * static_cast<double>(nanoseconds_now() - start)};
}
#endif

Walk walk_on([[maybe_unused]] ExperimentContext& experiment, [[maybe_unused]] const Ring& ring,
             [[maybe_unused]] std::int64_t done, const Link* at, int hops) {
#if GRIDSTRIDE_CUDA
  if (experiment.card) {
    runtime::Scratch scratch(experiment.gpu());
    Walk* walk = scratch.zeros<Walk>(1);
    experiment.gpu().launch("chase", chase, {1, 1024}, ring, done, at, hops, walk);
    return experiment.gpu().download(walk);
  }
#endif
  const runtime::Stopwatch stopwatch;
  for (int hop = 0; hop < hops; ++hop) at = static_cast<const volatile Link*>(at)->next;
  return {at, stopwatch.seconds()};
}

Sample latency(ExperimentContext& experiment, Ring ring) {
  std::vector<std::uint32_t> order(ring.lines);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(ring.lines));
  const auto on_device = Array<std::uint32_t>::from(experiment.context, order);
  ring.order = on_device.data();
  for_each(experiment.context, ring.lines, ring);

  const Link* at = ring.link(order[0]);
  std::int64_t done = 0;
  const auto hop = [&](int hops) {
    const Walk walk = walk_on(experiment, ring, done, at, hops);
    at = walk.at;
    done += hops;
    verify(at == ring.link(order[done % ring.lines]), "a chase ended on the wrong line");
    return walk.seconds / hops;
  };
  if (!experiment.card) hop(static_cast<int>(std::min(2 * ring.lines, mib)));
  return experiment.repeat([&] { return hop(experiment.card ? 4096 : 32768); });
}

}  // namespace

void caches(ExperimentContext& experiment) {
  const std::int64_t most = experiment.room_for(2, 256 * mib);
  const int line_bytes = experiment.card ? 128 : 64;
  Array<Link> links(experiment.context, {most / 8});
  experiment.axis("Bytes");
  std::vector<std::array<double, 2>> curve;
  for (std::int64_t power = 8 * kib; power <= most; power *= 2) {
    for (const std::int64_t bytes : {power * 3 / 4, power}) {
      const auto x = static_cast<double>(bytes);
      const Sample seconds = latency(experiment, {links.data(), bytes / line_bytes, line_bytes / 8, nullptr});
      curve.push_back({x, experiment.plot("Latency", x, seconds, nanoseconds)});
    }
  }
  std::string levels;
  for (const auto& [bytes, wait] : plateaus(curve)) {
    levels += phrase("{}{} ns {} {}", {levels.empty() ? "" : ", ", wait,
                                       bytes < static_cast<double>(most) ? "up to" : "at", size_text(bytes)});
  }
  experiment.conclude("A load waits {}.", {levels});
  std::string sizes;
  for (const std::int64_t bytes :
       experiment.card ? std::vector{experiment.info().l2_bytes} : devices().cpu.cache_bytes)
    sizes += (sizes.empty() ? "" : ", ") + size_text(static_cast<double>(bytes));
  if (!sizes.empty())
    experiment.conclude(
        experiment.card ? "The driver gives the second level as {}." : "The system gives the caches as {}.",
        {sizes});
}

}  // namespace gridstride::probing
