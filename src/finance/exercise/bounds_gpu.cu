#include "finance/exercise/bounds.hpp"
#include "montecarlo/gpu_tiles.hpp"
#include "montecarlo/warp_sums.cuh"

namespace gridstride::finance {
namespace {

constexpr int bounds_warps = 4;

/// A warp takes one option on one tile. A path past the end of the run has a deflator of zero.
template <class Real>
__global__ void __launch_bounds__(bounds_warps* warp_size)
    bounds_kernel(const BoundTables tables, const Real* __restrict__ samples,
                  const montecarlo::Round<Real> round) {
  const std::int64_t warp = (std::int64_t{blockIdx.x} * bounds_warps) + threadIdx.y;
  const std::int64_t row = warp % round.tiles.count;
  const auto option = static_cast<int>(warp / round.tiles.count);
  if (option >= tables.options) return;
  const int lane = static_cast<int>(threadIdx.x);
  const auto samples_of = [&](int stage) {
    return samples_at(samples + ((((row * tables.stage_count) + stage) * sample_size * warp_size) + lane));
  };
  const int first = tables.starts[option];
  PathBounds<Real> bounds;
  Samples<Real> sample = samples_of(tables.starts[option + 1] - 1);
  for (int stage = tables.starts[option + 1] - 1; stage >= first; --stage) {
    const Samples<Real> earlier = samples_of(std::max(stage - 1, first));  // loaded while this one is used
    bounds.go_back(tables.stages[stage], tables.fits[stage], sample);
    sample = earlier;
  }
  montecarlo::WarpSums<Real>(round.rows + (row * outputs_per_bound * tables.options), lane)
      .add(bounds.outputs(), [&](int k) { return (outputs_per_bound * option) + k; });
}

}  // namespace

template <class Real>
void add_bounds_on_gpu(runtime::Gpu& gpu, const BoundTables& tables, const Real* samples,
                       const montecarlo::Round<Real>& round) {
  gpu.launch(
      "finding the bounds", bounds_kernel<Real>,
      {runtime::blocks_for(round.tiles.count * tables.options, bounds_warps), dim3(warp_size, bounds_warps)},
      tables, samples, round);
}

template void add_bounds_on_gpu(runtime::Gpu&, const BoundTables&, const float*,
                                const montecarlo::Round<float>&);
template void add_bounds_on_gpu(runtime::Gpu&, const BoundTables&, const double*,
                                const montecarlo::Round<double>&);

}  // namespace gridstride::finance
