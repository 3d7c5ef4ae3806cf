/// Effective bandwidth is the bytes that a loop must read and write, over its time. Each item here moves 16
/// bytes at once, next to its neighbour's, in arrays far larger than the caches.
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"

namespace gridstride::probing {
namespace {

constexpr int quads_a_sum = 8;

/// Reads 32 elements for each sum that it writes.
struct ReadQuads {
  const Quad* x;
  float* sums;
  std::int64_t count;

  GS_INLINE void operator()(std::int64_t k) const {
    Quad sum{};
    for (int part = 0; part < quads_a_sum; ++part) {
      const Quad quad = x[k + (part * count)];
      for (int lane = 0; lane < 4; ++lane) sum[lane] += quad[lane];
    }
    sums[k] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
  }
};

struct WriteQuads {
  Quad* y;
  GS_INLINE void operator()(std::int64_t k) const {
    y[k] = {{value_at(k), value_at(k), value_at(k), value_at(k)}};
  }
};

struct CopyQuads {
  const Quad* x;
  Quad* y;
  GS_INLINE void operator()(std::int64_t k) const { y[k] = x[k]; }
};

struct TriadOfQuads {
  const Quad* x;
  const Quad* y;
  Quad* z;

  GS_INLINE void operator()(std::int64_t k) const {
    Quad sum = x[k];
    const Quad other = y[k];
    for (int lane = 0; lane < 4; ++lane) sum[lane] += 2 * other[lane];
    z[k] = sum;
  }
};

}  // namespace

double memory_ceiling(ExperimentContext& experiment) {
  const std::int64_t bytes = experiment.room_beyond_caches(4);
  const std::int64_t quads = bytes / 16;
  const std::int64_t sum_count = quads / quads_a_sum;
  Array<float> x = patterned<float>(experiment, 4 * quads);
  Array<float> y(experiment.context, x.shape());
  Array<float> z(experiment.context, x.shape());
  Array<float> sums(experiment.context, {sum_count});
  const auto quads_of = [](Array<float>& array) { return reinterpret_cast<Quad*>(array.data()); };

  const auto measure = [&](const char* label, std::int64_t moved, Array<float>& output, const auto& expected,
                           std::int64_t items, const auto& body, double tolerance = 0) {
    const Sample rate = moved / checked_time(
                                    experiment, label, output, expected,
                                    [&] { for_each(experiment.context, items, body); }, tolerance);
    experiment.record(label, rate, memory_gigabytes);
    return rate.median;
  };
  const auto sum_of_quads = [sum_count] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    double sum = 0;
    for (int term = 0; term < 4 * quads_a_sum; ++term)
      sum += value_at((4 * (k + (term / 4 * sum_count))) + (term % 4));
    return sum;
  };
  const double reading = measure("Read", bytes + (4 * sum_count), sums, sum_of_quads, sum_count,
                                 ReadQuads{quads_of(x), sums.data(), sum_count}, 1e-5);
  const auto fourfold = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { return value_at(k / 4); };
  measure("Write", bytes, y, fourfold, quads, WriteQuads{quads_of(y)});
  const double copying =
      measure("Copy", 2 * bytes, y, Pattern<float>{}, quads, CopyQuads{quads_of(x), quads_of(y)});
  const auto tripled = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { return 3 * value_at(k); };
  const double triad =
      measure("Triad", 3 * bytes, z, tripled, quads, TriadOfQuads{quads_of(x), quads_of(y), quads_of(z)});
  if (experiment.card) {
    const Sample seconds = checked_time(experiment, "the driver's copy", y, Pattern<float>{},
                                        [&] { copy(experiment.context, x, y); });
    experiment.record("Copy by the driver", 2 * bytes / seconds, memory_gigabytes);
  }
  return std::max({reading, copying, triad});  // no solver only writes
}

void bandwidth(ExperimentContext& experiment) {
  const double best = memory_ceiling(experiment);
  experiment.conclude(
      "A loop that reads moves up to {} GB/s, so a pass that reads and writes a gigabyte takes at least {} "
      "ms.",
      {best / 1e9, 2e12 / best});
  if (!experiment.card)
    experiment.conclude("A CPU reads each line before it writes it, which is not counted.", {});
}

}  // namespace gridstride::probing
