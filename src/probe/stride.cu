/// Memory moves in sectors of 32 bytes, whole. A warp whose elements are not neighbours pays for what lies
/// between them, and one that starts inside a sector pays for one more. This file has `offset` too.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

struct Access {
  std::int64_t first;
  std::int64_t step;
  std::int64_t count;
};

constexpr int loads_in_flight = 4;

__global__ void drop_signs(float* x, Access access) {
  const std::int64_t start = (std::int64_t{blockIdx.x} * blockDim.x * loads_in_flight) + threadIdx.x;
  float* const own = x + access.first + (start * access.step);
  const std::int64_t pitch = blockDim.x * access.step;
  std::array<float, loads_in_flight> values;
  for (int k = 0; k < loads_in_flight; ++k) values[k] = own[k * pitch];
  for (int k = 0; k < loads_in_flight; ++k) own[k * pitch] = fabsf(values[k]);
}

/// The expected array, which is negative except for the elements that were visited.
struct Signed {
  Access visited;

  GS_INLINE float operator()(std::int64_t k) const {
    const std::int64_t along = k - visited.first;
    const bool seen = along >= 0 && along % visited.step == 0 && along / visited.step < visited.count;
    return (seen ? 1.0F : -1.0F) * (1 + value_at(k));
  }
};

/// Returns the bandwidth counting only the bytes that the kernel asked for.
Sample useful_bandwidth(ExperimentContext& experiment, Array<float>& x, int first, int step) {
  constexpr int tile = block_threads * loads_in_flight;
  const Access access{first, step, (x.size() - first) / step / tile * tile};
  fill(experiment, x, Signed{{0, 1, 0}});
  const Sample seconds = experiment.time([&] {
    experiment.gpu().launch("drop signs", drop_signs, threads_for(access.count / loads_in_flight), x.data(),
                            access);
  });
  verify_each(experiment, "a strided update", x.data(), x.size(), Signed{access});
  return 2 * sizeof(float) * access.count / seconds;
}

}  // namespace

void stride(ExperimentContext& experiment) {
  Array<float> x(experiment.context, {experiment.room_beyond_caches(1) / 4});
  experiment.axis("Stride");
  std::array<double, 33> rates{};
  for (const int step : {1, 2, 4, 8, 16, 32})
    rates[step] = experiment.plot("f32", step, useful_bandwidth(experiment, x, 0, step), memory_gigabytes);
  experiment.conclude(
      "A stride of 2 costs {} times the bandwidth, one of 8 costs {} times, and one of 32 costs {}.",
      {rates[1] / rates[2], rates[1] / rates[8], rates[1] / rates[32]});
}

void offset(ExperimentContext& experiment) {
  Array<float> x(experiment.context, {experiment.room_beyond_caches(1) / 4});
  experiment.axis("Offset");
  std::vector<double> rates;
  for (const int first : {0, 1, 4, 8, 12, 16, 24, 31, 32}) {
    rates.push_back(
        experiment.plot("f32", first, useful_bandwidth(experiment, x, first, 1), memory_gigabytes));
  }
  experiment.conclude("The worst start keeps {}% of the speed of an aligned one.",
                      {100 * std::ranges::min(rates) / rates[0]});
}

}  // namespace gridstride::probing
