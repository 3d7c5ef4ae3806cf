/// Registers have no addresses. A thread's array stays in them only if the compiler knows every index, and
/// otherwise goes to "local" memory, which is global memory behind the caches.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

constexpr unsigned own_words = 32;
constexpr int local_rounds = 64;

/// Takes running sums round a ring buffer, from index `start`. The total does not depend on `start`.
GS_INLINE std::uint32_t ring_sums(std::int64_t seed, unsigned start) {
  std::array<std::uint32_t, own_words> ring;
  GS_UNROLL
  for (unsigned k = 0; k < own_words; ++k) ring[(start + k) % own_words] = word_at(seed + k);
  std::uint32_t total = 0;
  GS_NO_UNROLL
  for (int round = 0; round < local_rounds; ++round) {
    GS_UNROLL
    for (unsigned k = 0; k < own_words; ++k) total = ring[(start + k) % own_words] += total;
    start += start % 2;  // unless this is a constant, the compiler cannot carry the words from round to round
  }
  return total;
}

template <bool known>
__global__ void run_ring(unsigned start, std::uint32_t* totals) {
  totals[thread_index()] = ring_sums(thread_index(), known ? 0 : start);
}

}  // namespace

void local_memory(ExperimentContext& experiment) {
  Array<std::uint32_t> totals(experiment.context, {filling_threads(experiment)});
  const auto expected = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { return ring_sums(k, 0); };
  const auto measure = [&](const char* label, auto* kernel) {
    const Sample seconds = checked_time(experiment, label, totals, expected, [&] {
      experiment.gpu().launch(label, kernel, threads_for(totals.size()), 2, totals.data());
    });
    return experiment.record(label, totals.size() * own_words * local_rounds / seconds, billions);
  };
  const double known = measure("Index known to the compiler", run_ring<true>);
  const double unknown = measure("Index known at run time", run_ring<false>);
  experiment.conclude(
      "A run-time index puts {} bytes a thread in local memory, and makes updates {} times as slow.",
      {static_cast<int>(attributes_of(run_ring<false>).localSizeBytes), known / unknown});
}

}  // namespace gridstride::probing
