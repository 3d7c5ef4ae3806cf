/// Nine neighbouring threads of a stencil want each element. An ordinary load, or one through the read-only
/// path, finds it in the multiprocessor's own cache. One that is cached only globally goes to the second
/// level each time.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

enum class Load { ordinary, read_only, global_only };
constexpr int stencil_points = 9;
constexpr int outputs_a_thread = 4;

template <Load load>
__global__ void add_neighbours(const std::uint32_t* x, std::uint32_t* sums) {
  std::array<std::uint32_t, outputs_a_thread> own{};
  for (int part = 0; part < outputs_a_thread; ++part) {
    const std::uint32_t* first = x + thread_index() + (part * thread_count());
    for (int k = 0; k < stencil_points; ++k) {
      if constexpr (load == Load::ordinary) own[part] += first[k];
      if constexpr (load == Load::read_only) own[part] += __ldg(first + k);
      if constexpr (load == Load::global_only) own[part] += load_past_first_level(first + k);
    }
  }
  for (int part = 0; part < outputs_a_thread; ++part)
    sums[thread_index() + (part * thread_count())] = own[part];
}

}  // namespace

void cached_loads(ExperimentContext& experiment) {
  const std::int64_t count = experiment.room_beyond_caches(2) / 4;
  const auto x = patterned<std::uint32_t>(experiment, count + stencil_points);
  Array<std::uint32_t> sums(experiment.context, {count});
  // The words form an arithmetic sequence, so nine of them add up to nine times the middle one.
  const auto expected = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return stencil_points * word_at(k + (stencil_points / 2));
  };
  const auto measure = [&](const char* label, auto* kernel) {
    const Sample seconds = checked_time(experiment, label, sums, expected, [&] {
      experiment.gpu().launch(label, kernel, threads_for(count / outputs_a_thread), x.data(), sums.data());
    });
    return experiment.record(label, 8 * count / seconds, memory_gigabytes);
  };
  const double ordinary = measure("Ordinary loads", add_neighbours<Load::ordinary>);
  const double read_only = measure("Read-only loads", add_neighbours<Load::read_only>);
  const double global = measure("Past the first level", add_neighbours<Load::global_only>);
  experiment.conclude(
      "The first level makes a nine-point stencil {} times as fast, and the read-only path {} times.",
      {ordinary / global, read_only / global});
}

}  // namespace gridstride::probing
