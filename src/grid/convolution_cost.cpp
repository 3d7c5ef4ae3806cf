/// A cost model for choosing a convolution method. Its constants are fitted to an H100 and to one core of a
/// Xeon. Only their ratios matter, and those only near a tie.
#include <cmath>
#include <vector>

#include "grid/convolution.hpp"
#include "gridstride/fft.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride::grid {
namespace {

double area(const Extents& extents) {
  return static_cast<double>(extents[0]) * static_cast<double>(extents[1]);
}

/// Returns the shortest length of circular convolution whose wrap-around misses the output window.
std::int64_t whole_length(const Convolution& problem, int axis) {
  const std::int64_t full = problem.x_size[axis] + problem.h_size[axis] - 1;
  return std::max(full - problem.origin[axis], problem.origin[axis] + problem.y_size[axis]);
}

/// Returns the candidate tile lengths, of which the last covers the whole axis.
std::vector<std::int64_t> tile_lengths(const Convolution& problem, int axis) {
  const std::int64_t whole = whole_length(problem, axis);
  std::vector<std::int64_t> lengths;
  for (std::int64_t length = 32; length < whole; length *= 2) {
    if (length > problem.h_size[axis]) lengths.push_back(length);
  }
  lengths.push_back(whole == 1 ? 1 : fast_length(whole));
  return lengths;
}

bool has_room_to_fuse([[maybe_unused]] const runtime::Resources& device,
                      [[maybe_unused]] const Convolution& problem) {
#if GRIDSTRIDE_CUDA
  return device.gpu && fused_shared_bytes(problem.element) <= device.gpu->limits().shared_bytes_per_block;
#else
  return false;
#endif
}

struct Model {
  const runtime::Resources& device;
  const Convolution& problem;
  /// The size of an element in 4-byte words.
  double words = static_cast<double>(size_of(problem.element)) / 4;

  [[nodiscard]] double direct() const {
    const double products = area(problem.h_size) * words * (is_real(problem.element) ? 1 : 2);
    if (device.gpu)
      return std::max(area(problem.y_size), 4e5) * (products + (8 * static_cast<double>(problem.h_size[0]))) /
             16'000;
    const int lanes = 4 << static_cast<int>(device.instruction_set);
    return area(problem.y_size) *
           (products * 0.35 / std::min(lanes, 12) + 0.2 * static_cast<double>(problem.h_size[0]));
  }

  [[nodiscard]] double fused() const {
    return 20'000 + (area(problem.y_size) * words * 0.004 * fused_length /
                     static_cast<double>(fused_length - fused_overlap(problem)));
  }

  [[nodiscard]] double tiled(const Extents& tile) const {
    const Extents tiles{divide_up(problem.y_size[0], tile_step(problem, 0, tile[0])),
                        divide_up(problem.y_size[1], tile_step(problem, 1, tile[1]))};
    const double elements =
        (area(tiles) + 0.5) * area(tile) * words;  // the extra half tile is the filter's own transform
    const double levels = std::log2(area(tile));
    if (device.gpu) return 150'000 + (elements * (0.02 + (0.003 * std::max(levels - 13, 0.0))));
    return 20'000 +
           (elements * (2 + (0.15 * levels) + (1.2 * std::max(levels + std::log2(words) - 15, 0.0))));
  }
};

}  // namespace

bool holds_whole(const Convolution& problem, int axis, std::int64_t tile) {
  return tile >= whole_length(problem, axis);
}

std::int64_t tile_step(const Convolution& problem, int axis, std::int64_t tile) {
  return holds_whole(problem, axis, tile) ? problem.y_size[axis] : tile - problem.h_size[axis] + 1;
}

ConvolutionPlan plan_convolution(const runtime::Resources& device, const Convolution& problem,
                                 ConvolveMethod wanted) {
  const Model model{device, problem};
  const auto heights = tile_lengths(problem, 0);
  const auto widths = tile_lengths(problem, 1);
  const Extents whole{heights.back(), widths.back()};
  std::vector<ConvolutionPlan> plans{{ConvolveMethod::direct, {}, model.direct()},
                                     {ConvolveMethod::whole, whole, model.tiled(whole)}};
  if (has_room_to_fuse(device, problem) && problem.is_signal() && problem.h_size[1] <= fused_length - 32)
    plans.push_back({ConvolveMethod::overlap, {}, model.fused()});
  for (const std::int64_t height : heights) {
    for (const std::int64_t width : widths)
      plans.push_back({ConvolveMethod::overlap, {height, width}, model.tiled({height, width})});
  }
  std::erase_if(plans, [&](const ConvolutionPlan& plan) {
    return wanted != ConvolveMethod::automatic && plan.method != wanted;
  });
  return std::ranges::min(plans, {}, &ConvolutionPlan::nanoseconds);
}

}  // namespace gridstride::grid
