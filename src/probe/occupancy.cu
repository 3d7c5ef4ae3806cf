/// Little's law: bandwidth is the bytes in flight over the latency. More warps put more in flight, but so do
/// wider loads, and several loads issued before the first is needed.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

template <class Item, int loads>
__global__ void copy_items(const float* from, float* to, std::int64_t floats) {
  const std::int64_t part = floats / (sizeof(Item) / 4) / loads;
  GS_NO_UNROLL
  for (std::int64_t k = thread_index(); k < part; k += thread_count()) {
    std::array<Item, loads> items;
    for (int load = 0; load < loads; ++load)
      items[load] = reinterpret_cast<const Item*>(from)[k + (load * part)];
    for (int load = 0; load < loads; ++load) reinterpret_cast<Item*>(to)[k + (load * part)] = items[load];
  }
}

}  // namespace

void occupancy(ExperimentContext& experiment) {
  const auto from = patterned<float>(experiment, experiment.room_for(2, 256 * mib) / 4);
  Array<float> to(experiment.context, from.shape());
  const int most_warps = experiment.info().threads_per_multiprocessor / warp_size;
  experiment.axis("Warps on a multiprocessor");
  const auto measure = [&](const char* series, auto* kernel, int warps) {
    const Sample seconds = checked_time(experiment, series, to, Pattern<float>{}, [&] {
      experiment.gpu().launch(series, kernel, resident_warps(experiment, warps), from.data(), to.data(),
                              to.size());
    });
    return experiment.plot(series, warps, 8 * to.size() / seconds, memory_gigabytes);
  };
  std::vector<double> narrow;
  std::vector<double> wide;
  for (int warps = 4; warps < 2 * most_warps; warps *= 2) {
    const int resident = std::min(warps, most_warps);
    narrow.push_back(measure("4 bytes a thread", copy_items<float, 1>, resident));
    measure("16 bytes", copy_items<Quad, 1>, resident);
    wide.push_back(measure("4 x 16 bytes", copy_items<Quad, 4>, resident));
  }
  experiment.conclude(
      "With 64 bytes in flight a thread, 8 warps copy {} GB/s. With 4 bytes they copy {}, and all {} warps "
      "{}.",
      {wide[1], narrow[1], most_warps, narrow.back()});
}

}  // namespace gridstride::probing
