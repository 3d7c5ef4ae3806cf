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

double volume(const Extents& extents) {
  return static_cast<double>(extents[0]) * static_cast<double>(extents[1]) * static_cast<double>(extents[2]);
}

/// Returns the shortest length of circular convolution whose wrap-around misses the output window.
std::int64_t whole_length(const Convolution& problem, int axis) {
  const std::int64_t full = problem.x_size[axis] + problem.h_size[axis] - 1;
  return std::max(full - problem.origin[axis], problem.origin[axis] + problem.y_size[axis]);
}

/// Returns the candidate tile lengths, of which the last covers the whole axis.
std::vector<std::int64_t> tile_lengths(const Convolution& problem, int axis) {
  const std::int64_t whole = whole_length(problem, axis);
  // Lines that the filter does not join are transformed apart, so that one's rounding stays out of another.
  if (axis < 2 && problem.h_size[0] == 1 && problem.h_size[axis] == 1) return {1};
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
    const double products = volume(problem.h_size) * words * (is_real(problem.element) ? 1 : 2);
    const auto filter_rows = static_cast<double>(problem.h_size[0] * problem.h_size[1]);
    if (device.gpu) return std::max(volume(problem.y_size), 4e5) * (products + (8 * filter_rows)) / 16'000;
    const int lanes = 4 << static_cast<int>(device.instruction_set);
    return volume(problem.y_size) * (products * 0.35 / std::min(lanes, 12) + 0.2 * filter_rows);
  }

  [[nodiscard]] double fused() const {
    return 20'000 + (volume(problem.y_size) * words * 0.004 * fused_length /
                     static_cast<double>(fused_length - fused_overlap(problem)));
  }

  [[nodiscard]] double four_step(const Strips& strips) const {
    return 70'000 + (static_cast<double>(std::max<std::int64_t>(strips.segments, 2) * four_step_length) *
                     words * 0.01);
  }

  [[nodiscard]] double tiled(const Extents& tile) const {
    Extents tiles{};
    for (int axis = 0; axis < 3; ++axis)
      tiles[axis] = divide_up(problem.y_size[axis], tile_step(problem, axis, tile[axis]));
    const double elements =
        (volume(tiles) + 0.5) * volume(tile) * words;  // the extra half tile is the filter's own transform
    const double levels = std::log2(volume(tile));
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

Strips strips_for(const Convolution& image) {
  const auto [planes, rows, columns] = image.y_size;
  Strips best{};
  for (std::int64_t count = 1; count == 1 || (count <= columns / 64 && !image.is_signal());
       count += 1 + (count / 8)) {
    // Multiples of eight keep a warp's loads and stores to whole sectors, where the rows allow it.
    Strips own{round_up<std::int64_t>(divide_up(columns, count), 8),
               round_up<std::int64_t>(image.h_size[2] - 1, 8), 0, 0, 0};
    own.overlap = ((image.h_size[1] - 1) * own.pitch()) + own.lead;
    if (4 * own.overlap > 3 * four_step_length) continue;
    own.segments_a_strip = divide_up((rows * own.pitch()) - own.lead, four_step_length - own.overlap);
    own.segments = own.segments_a_strip * divide_up(columns, own.width);
    if (best.segments == 0 || own.segments < best.segments) best = own;
  }
  return best;
}

std::vector<ConvolutionPlan> plan_convolution(const runtime::Resources& device, const Convolution& problem,
                                              ConvolveMethod wanted) {
  using Engine = ConvolutionEngine;
  const Model model{device, problem};
  const std::array lengths{tile_lengths(problem, 0), tile_lengths(problem, 1), tile_lengths(problem, 2)};
  const Extents whole{lengths[0].back(), lengths[1].back(), lengths[2].back()};
  ConvolutionPlan tiled{ConvolveMethod::overlap, Engine::tiles, HUGE_VAL};
  for (const std::int64_t depth : lengths[0]) {
    for (const std::int64_t height : lengths[1]) {
      for (const std::int64_t width : lengths[2]) {
        if (const double time = model.tiled({depth, height, width}); time < tiled.nanoseconds)
          tiled = {ConvolveMethod::overlap, Engine::tiles, time, {depth, height, width}};
      }
    }
  }
  std::vector<ConvolutionPlan> plans{{ConvolveMethod::direct, Engine::direct, model.direct()},
                                     {ConvolveMethod::whole, Engine::tiles, model.tiled(whole), whole},
                                     tiled};
  if (has_room_to_fuse(device, problem) && problem.is_image() &&
      (problem.is_signal() || problem.h_size[1] > 1)) {
    if (problem.is_signal() && problem.h_size[2] <= fused_length - 32)
      plans.push_back({ConvolveMethod::overlap, Engine::fused, model.fused()});
    if (const Strips strips = strips_for(problem); strips.segments > 0)
      plans.push_back({ConvolveMethod::overlap, Engine::four_step, model.four_step(strips)});
  }
  std::erase_if(plans, [&](const ConvolutionPlan& plan) {
    return wanted != ConvolveMethod::automatic && plan.method != wanted;
  });
  std::ranges::stable_sort(plans, {}, &ConvolutionPlan::nanoseconds);
  return plans;
}

}  // namespace gridstride::grid
