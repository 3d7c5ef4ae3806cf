#include "core/require.hpp"
#include "grid/convolution.hpp"
#include "runtime/streaming.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride {
namespace {

using grid::Convolution;

/// Plans and runs a convolution whose arrays are on the device.
ConvolveMethod run(Context& context, const Convolution& problem, ConvolveMethod wanted) {
  grid::ConvolutionPlan plan = plan_convolution(context.resources(), problem, wanted);
  if (plan.tile[0] > 0) {
    if (convolve_by_tiles(context, problem, plan.tile)) return plan.method;
    plan.method = ConvolveMethod::direct;
  }
  runtime::Workspace(context).choose(
      [&](auto& gpu) {
        plan.method == ConvolveMethod::direct ? convolve_directly_on_gpu(gpu, problem)
                                              : convolve_fused_on_gpu(gpu, problem);
      },
      [&](auto& cpu) {
        const auto across = divide_up<std::int64_t>(problem.y_size[1], grid::direct_piece);
        runtime::share_each(cpu.threads, problem.y_size[0] * across, [&](std::int64_t k) {
          runtime::dispatch(cpu.instruction_set, [&]<runtime::InstructionSet set>() {
            grid::simd_entry_convolve<set>(problem, k / across, k % across * grid::direct_piece);
          });
        });
      });
  return plan.method;
}

/// Streams a signal in host memory through the GPU, `length` results at a time.
ConvolveMethod stream(Context& context, const Convolution& whole, std::int64_t length,
                      ConvolveMethod wanted) {
  const std::size_t size = size_of(whole.element);
  std::vector<Convolution> parts;
  std::vector<runtime::Piece> pieces;
  for (std::int64_t first = 0; first < whole.y_size[1]; first += length) {
    Convolution& part = parts.emplace_back(whole);
    const std::int64_t place = whole.origin[1] + first;
    const std::int64_t start = std::max<std::int64_t>(place - whole.h_size[1] + 1, 0);
    part.y_size[1] = std::min(length, whole.y_size[1] - first);
    part.x_size[1] = std::min(place + part.y_size[1], whole.x_size[1]) - start;
    part.origin[1] = place - start;
    pieces.push_back({{static_cast<const std::byte*>(whole.x) + (start * size), part.x_size[1] * size},
                      {static_cast<std::byte*>(whole.y) + (first * size), part.y_size[1] * size}});
  }
  ConvolveMethod first_used = wanted;
  const auto compute = [&](std::size_t k, const void* in, void* out) {
    parts[k].x = in;
    parts[k].y = out;
    const ConvolveMethod used = run(context, parts[k], wanted);
    if (k == 0) first_used = used;
  };
  runtime::Workspace(context).choose(
      [&](auto& gpu) { stream_through(gpu, context.resources().threads, pieces, compute); }, [](auto&) {});
  return first_used;
}

/// Sets up the sizes only. Every mode is the middle of the full result, so x and h may be swapped.
Convolution pose(const ConstView& x, const ConstView& h, const Shape& result) {
  // Two single-column arrays are treated as one-dimensional signals.
  const bool columns = x.shape.back() == 1 && h.shape.back() == 1;
  const auto extents = [&](const Shape& shape) {
    return shape.size() == 1 || columns ? grid::Extents{1, shape[0]} : grid::Extents{shape[0], shape[1]};
  };
  Convolution problem{x.element,        nullptr,          nullptr,         nullptr,
                      extents(x.shape), extents(h.shape), extents(result), {}};
  for (int axis = 0; axis < 2; ++axis)
    problem.origin[axis] = (problem.x_size[axis] + problem.h_size[axis] - 1 - problem.y_size[axis]) / 2;
  return problem;
}

}  // namespace

Shape convolved_shape(const Shape& x, const Shape& h, ConvolveMode mode) {
  require(x.size() == h.size() && (x.size() == 1 || x.size() == 2),
          "both arrays must have one axis, or both two, but the shapes are {} and {}", shape_text(x),
          shape_text(h));
  require(count_of(x) > 0 && count_of(h) > 0, "an array is empty: the shapes are {} and {}", shape_text(x),
          shape_text(h));
  if (mode == ConvolveMode::same) return x;
  require(mode == ConvolveMode::full || std::ranges::equal(x, h, std::greater_equal()) ||
              std::ranges::equal(h, x, std::greater_equal()),
          "in the valid mode one array must be at least as large as the other along each axis, but the "
          "shapes are {} and {}",
          shape_text(x), shape_text(h));
  Shape shape;
  for (std::size_t axis = 0; axis < x.size(); ++axis)
    shape.push_back(mode == ConvolveMode::full ? x[axis] + h[axis] - 1 : std::abs(x[axis] - h[axis]) + 1);
  return shape;
}

ConvolveMethod convolve(Context& context, const ConstView& x, const ConstView& h, const View& y,
                        const ConvolveOptions& options) {
  const bool has_integers = x.element == Element::i64 || x.element == Element::u64;
  if (has_integers) {
    require_element("h", h, {Element::i64, Element::u64});
    require_real("y", y);
  } else {
    require_real_or_complex("x", x);
    require_element("h", h, {x.element});
  }
  require_array("y", y, has_integers ? y.element : x.element,
                convolved_shape(x.shape, h.shape, options.mode));
  require_apart("y", y, x);
  require_apart("y", y, h);
  if (has_integers) return grid::convolve_integers(context, x, h, y, options);
  const auto& [larger, smaller] = h.size() > x.size() ? std::tie(h, x) : std::tie(x, h);
  Convolution problem = pose(larger, smaller, y.shape);
  runtime::Workspace work(context);
  problem.h = work.in(smaller).data;
  if (problem.is_signal() && options.method != ConvolveMethod::whole && !work.holds(larger) &&
      !work.holds(y)) {
    const std::size_t bytes =
        work.choose([](auto& gpu) { return piece_bytes(gpu); }, [](auto&) { return std::size_t{0}; });
    const auto length =
        std::max<std::int64_t>(static_cast<std::int64_t>(bytes / size_of(x.element)), 4 * smaller.size());
    problem.x = larger.data;
    problem.y = y.data;
    if (y.size() > 2 * length) return stream(context, problem, length, options.method);
  }
  problem.x = work.in(larger).data;
  problem.y = work.out(y).data;
  const ConvolveMethod method = run(context, problem, options.method);
  work.finish();
  return method;
}

}  // namespace gridstride
