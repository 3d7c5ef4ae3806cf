/// A copy between cards passes through host memory, unless one has been given access to the other. Then it
/// goes straight over PCI Express or NVLink. That access is this process's, and no setting of the card.
#include "probe/kernels.cuh"
#include "runtime/machine.hpp"

namespace gridstride::probing {

double peer_copies(ExperimentContext& experiment, int other) {
  const std::int64_t bytes = experiment.room_for(2, 64 * mib);
  const auto sent = patterned<std::uint32_t>(experiment, bytes / 4);
  Array<std::uint32_t> returned(experiment.context, sent.shape());
  std::optional<Array<std::uint32_t>> remote;
  try {
    Context there = Context::gpu(other);
    remote.emplace(there, sent.shape());
    there.wait();
  } catch (const RunError& error) {
    experiment.note(phrase("gpu:{} was left out: {}.", {other, error.what()}));
  }
  experiment.gpu().select();
  if (!remote) return 0;

  const auto measure = [&](const char* route) {
    const std::string label = phrase("To gpu:{} and back, {}", {other, route});
    experiment.gpu().copy(remote->data(), returned.data(), bytes);
    const Sample seconds = checked_time(experiment, label, returned, Pattern<std::uint32_t>{}, [&] {
      experiment.gpu().copy(remote->data(), sent.data(), bytes);
      experiment.gpu().copy(returned.data(), remote->data(), bytes);
    });
    poison(experiment, returned);
    return experiment.record(label, 2 * bytes / seconds, gigabytes);
  };
  const double staged = measure("without peer access");
  const std::vector<int>& reachable = experiment.info().peers;
  if (std::ranges::count(reachable, other) == 0) return staged;
  if (const cudaError_t status = cudaDeviceEnablePeerAccess(other, 0); status != cudaSuccess) {
    cudaGetLastError();
    experiment.note(phrase("Access to gpu:{} was left as it is: {}.", {other, cudaGetErrorString(status)}));
    return staged;
  }
  const std::shared_ptr<void> access(nullptr, [other](void*) { cudaDeviceDisablePeerAccess(other); });
  return std::max(staged, measure("with peer access"));
}

void peers(ExperimentContext& experiment) {
  if (runtime::count_gpus() == 1) not_applicable("there is only one GPU");
  double best = 0;
  for (int other = 0; other < runtime::count_gpus(); ++other) {
    if (other != experiment.gpu().index()) best = std::max(best, peer_copies(experiment, other));
  }
  if (best == 0) not_applicable("no other GPU could be opened");
  experiment.conclude("Copies to the nearest other card run at {} GB/s.", {best});
}

}  // namespace gridstride::probing
