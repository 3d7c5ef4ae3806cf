/// A launch only queues a kernel, so a stream of them costs the host's time for each. Waiting after every one
/// adds the way there and back. A graph hands over many at once.
#include "probe/kernels.cuh"
#include "runtime/replay.hpp"

namespace gridstride::probing {
namespace {

__global__ void count_launch(unsigned* count) {
  ++*count;
}

}  // namespace

void launches(Lab& lab) {
  constexpr int kernels = 200;
  Array<unsigned> count(lab.context, {1});
  const auto launch_all = [&](bool waiting) {
    for (int k = 0; k < kernels; ++k) {
      lab.gpu().launch("count", count_launch, {1, 1}, count.data());
      if (waiting) lab.gpu().wait();
    }
  };
  const auto measure = [&](const char* label, const Lab::Work& work) {
    const Sample seconds = lab.wall_time(work, [&] { lab.gpu().zero(count.data(), 1); });
    verify(count.to_vector(lab.context)[0] == kernels, label);
    return lab.record(label, each_of(kernels, seconds), microseconds);
  };
  const double waited = measure("Launch and wait", [&] { launch_all(true); });
  const double queued = measure("Launch into a queue", [&] { launch_all(false); });
  const double graphed =
      measure("Kernel in a graph", runtime::recorded(lab.context, [&] { launch_all(false); }));
  lab.conclude("A kernel costs at least {} us, or {} in a graph. Waiting for each makes that {}.",
               {queued, graphed, waited});
}

}  // namespace gridstride::probing
