/// A launch only queues a kernel, so a stream of them costs the host's time for each. Waiting after every one
/// adds the way there and back. A graph hands over many at once.
#include "probe/kernels.cuh"
#include "runtime/cuda_graph.hpp"

namespace gridstride::probing {
namespace {

__global__ void count_launch(unsigned* count) {
  ++*count;
}

}  // namespace

void launches(ExperimentContext& experiment) {
  constexpr int kernels = 200;
  Array<unsigned> count(experiment.context, {1});
  const auto launch_all = [&](bool waiting) {
    for (int k = 0; k < kernels; ++k) {
      experiment.gpu().launch("count", count_launch, {1, 1}, count.data());
      if (waiting) experiment.gpu().wait();
    }
  };
  const auto measure = [&](const char* label, const ExperimentContext::Work& work) {
    const Sample seconds = experiment.wall_time(work, [&] { experiment.gpu().zero(count.data(), 1); });
    verify(count.to_vector(experiment.context)[0] == kernels, label);
    return experiment.record(label, each_of(kernels, seconds), microseconds);
  };
  const double waited = measure("Launch and wait", [&] { launch_all(true); });
  const double queued = measure("Launch into a queue", [&] { launch_all(false); });
  const double graphed =
      measure("Kernel in a graph", runtime::recorded(experiment.context, [&] { launch_all(false); }));
  experiment.conclude("A kernel costs at least {} us, or {} in a graph. Waiting for each makes that {}.",
                      {queued, graphed, waited});
}

}  // namespace gridstride::probing
