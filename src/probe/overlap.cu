/// Sending, computing and fetching use three different engines. On one stream they take turns. Cut into
/// pieces on several, one piece goes up while a second is computed and a third comes down.
#include "probe/iterated.hpp"
#include "probe/kernels.cuh"

namespace gridstride::probing {

void overlap(ExperimentContext& experiment) {
  constexpr int most_pieces = 16;
  constexpr std::int64_t grain = most_pieces * iteration_tile;
  const std::int64_t count = std::max(experiment.room_for(1, 128 * mib) / 4 / grain, std::int64_t{1}) * grain;
  Array<float> device(experiment.context, {count});
  const auto input = runtime::allocate_pinned<float>(count);
  const auto output = runtime::allocate_pinned<float>(count);
  for (std::int64_t k = 0; k < count; ++k) input.get()[k] = value_at(k);

  // The arithmetic is sized to take as long as one copy, so that each of the three stages is a third.
  const Sample sending =
      experiment.time([&] { experiment.gpu().copy(device.data(), input.get(), 4 * count); });
  const double steps = sending.median * experiment.info().theoretical.fp32 / 2 / static_cast<double>(count);
  const Iteration iteration{Operation::fused, static_cast<int>(std::clamp(steps, 1.0, 16384.0))};
  const Iterated expected(iteration);

  const int index = experiment.gpu().index();
  std::array lanes{runtime::Gpu(index), runtime::Gpu(index), runtime::Gpu(index), runtime::Gpu(index)};
  experiment.axis("Pieces");
  std::vector<double> times;
  for (int pieces = 1; pieces <= most_pieces; pieces *= 2) {
    const std::int64_t length = count / pieces;
    std::fill_n(output.get(), count, 0);
    const Sample seconds = experiment.wall_time([&] {
      for (int k = 0; k < pieces; ++k) {
        runtime::Gpu& lane = lanes[k % lanes.size()];
        float* piece = device.data() + (k * length);
        lane.copy(piece, input.get() + (k * length), 4 * length);
        iterate_on_gpu(lane, iteration, piece, piece, length);
        lane.copy(output.get() + (k * length), piece, 4 * length);
      }
      for (runtime::Gpu& lane : lanes) lane.wait();
    });
    verify_each(experiment, "overlapped pieces", output.get(), count, expected, expected.tolerance);
    times.push_back(experiment.plot("Up, compute, down", pieces, seconds, milliseconds));
  }
  experiment.conclude(
      "Sixteen pieces on four streams are {} times as fast as one; three is the most that overlap could "
      "give.",
      {times.front() / times.back()});
}

}  // namespace gridstride::probing
