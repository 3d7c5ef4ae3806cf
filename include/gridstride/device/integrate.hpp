/// Monte Carlo integration of your own function. To use the GPU, compile the file that calls integrate() with
/// nvcc. With any other compiler it runs on the context's CPU threads, and Run::device says so.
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

/// A uniform random point strictly inside the unit cube. `Real` is float or double.
template <int dimensions, class Real = float>
struct Uniform : std::array<Real, dimensions> {
  static constexpr bool normal = false;
};

/// A vector of independent standard normals, each within ±6.34.
template <int dimensions, class Real = float>
struct Normal : std::array<Real, dimensions> {
  static constexpr bool normal = true;
};

struct Integration {
  /// The number of samples, by default 100,000. With `target_error`, it is the upper limit.
  std::optional<std::int64_t> samples{};
  std::uint64_t seed = 1;
  Sampler sampler = Sampler::philox;
  /// If this is set, sampling continues until the standard error is below it.
  std::optional<double> target_error{};
  ProgressCallback progress{};
};

/// The estimated mean and its standard error.
struct Integral : Estimate {
  /// The record of the run, in which `paths` is the number of samples.
  Run run;
  std::vector<std::string> warnings;
};

namespace detail {

/// The user's function with its type erased, so that the compiled library can call it.
struct Integrand {
  SampleLayout layout;
  bool normal;
  Precision precision;
  /// Sums the function over a tile's first `count` samples. `draws` is [row][word][group in the row].
  std::function<double(const void* draws, int count)> sum_on_cpu;
  /// The integrand_kernel() to launch, which is null without nvcc, and its first argument.
  const void* kernel;
  void* function;
};

Integral integrate(Context& context, const Integrand& integrand, const Integration& integration);

inline constexpr int integrand_block_warps = 8;

template <class Point>
inline constexpr SampleLayout layout_of{static_cast<int>(Point().size())};

/// Sums a tile in the same order as a warp, so the devices agree bit for bit if the function does.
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
/// Adds to `sum` the function's values at the first `count` points of this lane's group in `row`.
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
                     const montecarlo::TileRange tiles, double* sums) {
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

/// Estimates the mean of `function` over random points of the type `Point`, a Uniform or a Normal.
///
/// The function takes a point and returns a number, which is summed in f64. It is copied to the GPU, or on
/// the CPU is called from several threads at once. The points depend only on the seed, and the result's bits
/// do not depend on the thread count or launch shape. Throws InputError for bad input, RunError if the mean
/// is not finite, or whatever the function throws.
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
