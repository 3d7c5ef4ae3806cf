/// Monte Carlo for a function of your own. Compile the file that calls integrate() with nvcc for the GPU;
/// with any other compiler it runs on the context's CPU threads, and Run::device says so.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/device/detail/normal.hpp"
#include "gridstride/device/detail/samples.hpp"
#include "gridstride/device/host_device.hpp"
#include "gridstride/error.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// A point of the unit cube, never on a face. `Real` is float or double.
template <int dimensions, class Real = float>
struct Uniform : std::array<Real, dimensions> {
  static constexpr bool normal = false;
};

/// Independent standard normals, each within ±6.34.
template <int dimensions, class Real = float>
struct Normal : std::array<Real, dimensions> {
  static constexpr bool normal = true;
};

struct Integration {
  /// By default 100,000. With `target_error`, the most to take.
  std::optional<std::int64_t> samples{};
  std::uint64_t seed = 1;
  Sampler sampler = Sampler::philox;
  /// Go on until the standard error is below this.
  std::optional<double> target_error{};
  ProgressCallback progress{};
};

/// The mean, and one standard error of it.
struct Integral : Estimate {
  /// Its `paths` are the samples.
  Run run;
  std::vector<std::string> warnings;
};

namespace detail {

/// A function, as the compiled library sees it.
struct Integrand {
  SampleLayout layout;
  bool normal;
  Precision precision;
  /// Sums it over a tile's first `count` samples, whose draws are [row][word][group in the row].
  std::function<double(const void* draws, int count)> sum_on_cpu;
  /// An integrand_kernel(), or null, and its first argument.
  const void* kernel;
  void* function;
};

Integral integrate(Context& context, const Integrand& integrand, const Integration& integration);

inline constexpr int integrand_block_warps = 8;

template <class Point>
inline constexpr SampleLayout layout_of{static_cast<int>(Point().size())};

/// In the order of a warp's sum, so that a function that rounds alike gives the same bits on both devices.
template <class Point, class Function>
double sum_tile(const Function& function, const typename Point::value_type* draws, int count) {
  constexpr SampleLayout layout = layout_of<Point>;
  constexpr int size = layout.group_size();
  std::array<double, warp_size> sums{};
  for (; count > 0; count -= size * warp_size, draws += 4 * layout.blocks() * warp_size) {
    for (int member = 0; member < size; ++member) {
      for (int lane = 0; lane < std::min(divide_up(count - member, size), warp_size); ++lane) {
        Point point;
        for (int k = 0; k < layout.dimensions; ++k)
          point[k] = draws[(((member * layout.dimensions) + k) * warp_size) + lane];
        sums[lane] += static_cast<double>(function(point));
      }
    }
  }
  for (int half = warp_size / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) sums[lane] += sums[lane + half];
  }
  return sums[0];
}

#ifdef __CUDACC__
/// Adds the function at the first `count` points of this lane's group in a row to `sum`.
template <class Point, Sampler sampler, class Function>
__device__ __forceinline__ void add_group(const Function& function, const SampleTile& tile, int row,
                                          int count, double& sum) {
  using Real = Point::value_type;
  constexpr SampleLayout layout = layout_of<Point>;
  std::array<Point, layout.group_size()> points;
  constexpr int unrolled = layout.blocks() <= 8 ? 8 : 1;
#pragma unroll unrolled
  for (int block = 0; block < layout.blocks(); ++block) {
    const auto words = tile.words<sampler>(row, static_cast<int>(threadIdx.x), block);
#pragma unroll
    for (int k = 4 * block, word = 0; word < 4; ++k, ++word) {
      if (k >= layout.group_size() * layout.dimensions) break;
      points[k / layout.dimensions][k % layout.dimensions] =
          Point::normal ? random::normal_from_tail(random::signed_tail<Real>(words[word]))
                        : uniform_from<Real>(words[word]);
    }
  }
#pragma unroll
  for (int member = 0; member < layout.group_size(); ++member) {
    if (member < count) sum += static_cast<double>(function(points[member]));
  }
}

template <class Point, Sampler sampler, class Function>
__global__ void __launch_bounds__(integrand_block_warps* warp_size)
    integrand_kernel(const Function function, const __grid_constant__ SampleSource source,
                     const parallel::TileRange tiles, double* sums) {
  constexpr SampleLayout layout = layout_of<Point>;
  constexpr int size = layout.group_size();
  const std::int64_t index = (std::int64_t{blockIdx.x} * integrand_block_warps) + threadIdx.y;
  if (index >= tiles.count) return;
  const SampleTile tile(source, layout, tiles[index]);
  const int count = tile.size();
  double sum = 0;
  if (count == layout.tile_size()) {
#pragma unroll 1
    for (int row = 0; row < layout.rows(); ++row) add_group<Point, sampler>(function, tile, row, size, sum);
  } else {
    for (int row = 0, left = count - (static_cast<int>(threadIdx.x) * size); left > 0;
         ++row, left -= size * warp_size)
      add_group<Point, sampler>(function, tile, row, left, sum);
  }
  for (int half = warp_size / 2; half > 0; half /= 2) sum += __shfl_down_sync(~0U, sum, half);
  if (threadIdx.x == 0) sums[index] = sum;
}
#endif

}  // namespace detail

inline namespace GS_COMPILER_NAMESPACE {

/// The mean of `function` over random points of the type `Point`, a Uniform or a Normal.
///
/// The function takes a point and returns a number, which is summed in f64. It is copied to the GPU, and on
/// the CPU called from several threads at once. The points depend on the seed alone, and the bits of the
/// result not on threads or launch shape. Throws InputError, RunError if the mean is not finite, or what the
/// function throws.
template <class Point, class Function>
Integral integrate(Context& context, Function function, const Integration& integration = {}) {
  using Real = Point::value_type;
  constexpr detail::SampleLayout layout = detail::layout_of<Point>;
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                "a point holds floats or doubles");
  static_assert(layout.dimensions >= 1 && layout.dimensions <= random::sobol_max_dimensions,
                "a point has 1 to 3,667 dimensions");
  const void* kernel = nullptr;
#ifdef __CUDACC__
  kernel = reinterpret_cast<const void*>(integration.sampler == Sampler::sobol
                                             ? detail::integrand_kernel<Point, Sampler::sobol, Function>
                                             : detail::integrand_kernel<Point, Sampler::philox, Function>);
#endif
  const auto sum_on_cpu = [&](const void* draws, int count) {
    return detail::sum_tile<Point>(function, static_cast<const Real*>(draws), count);
  };
  return detail::integrate(context,
                           {layout, Point::normal, sizeof(Real) == 4 ? Precision::f32 : Precision::f64,
                            sum_on_cpu, kernel, &function},
                           integration);
}

}  // namespace GS_COMPILER_NAMESPACE
}  // namespace gridstride
