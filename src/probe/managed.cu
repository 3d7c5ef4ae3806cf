/// Managed memory needs no copies: a kernel that touches a page on the host faults, and the driver moves it.
/// Asking for the pages beforehand moves them in bulk.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

__global__ void flip_bits(std::uint32_t* words) {
  words[thread_index()] = ~words[thread_index()];
}

void prefetch(runtime::Gpu& gpu, const void* memory, std::size_t bytes) {
#if CUDART_VERSION >= 13000
  const cudaError_t status =
      cudaMemPrefetchAsync(memory, bytes, {cudaMemLocationTypeDevice, gpu.index()}, 0, gpu.stream());
#else
  const cudaError_t status = cudaMemPrefetchAsync(memory, bytes, gpu.index(), gpu.stream());
#endif
  runtime::check(status, "prefetching managed memory");
}

}  // namespace

void managed_memory(ExperimentContext& experiment) {
  int pages_move = 0;
  runtime::check(
      cudaDeviceGetAttribute(&pages_move, cudaDevAttrConcurrentManagedAccess, experiment.gpu().index()),
      "reading its properties");
  if (pages_move == 0) not_applicable("this system does not move managed pages on demand");
  const std::int64_t bytes = experiment.room_for(1, 64 * mib);
  const auto memory = runtime::allocate_managed<std::uint32_t>(bytes / 4);
  std::uint32_t* words = memory.get();
  const auto flip = [&] { experiment.gpu().launch("flip", flip_bits, threads_for(bytes / 4), words); };
  const auto to_host = [&] { write_words(words, bytes / 4); };
  const auto to_card = [&] { prefetch(experiment.gpu(), words, bytes); };
  const auto flipped = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) { return ~word_at(k); };
  const auto measure = [&](const char* label, const ExperimentContext::Work& prepare,
                           const ExperimentContext::Work& work, std::optional<double> peak) {
    const Sample seconds = experiment.wall_time(work, prepare);
    verify_each(experiment, label, words, bytes / 4, flipped);
    return experiment.record(label, bytes / seconds, gigabytes, peak);
  };
  const double faulting = measure("On demand", to_host, flip, link_rate(experiment));
  const double fetched = measure(
      "Prefetched", to_host,
      [&] {
        to_card();
        flip();
      },
      link_rate(experiment));
  measure("Already on the card",
          [&] {
            to_host();
            to_card();
          },
          flip, {});
  experiment.conclude(
      "A kernel gets pages from the host at {} GB/s by faulting, and {} times as fast by prefetching them.",
      {faulting, fetched / faulting});
}

}  // namespace gridstride::probing
