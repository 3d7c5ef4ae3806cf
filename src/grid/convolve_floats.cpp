/// Runs a convolution of reals or complex numbers by the fastest plan.
#include "grid/convolution.hpp"
#include "runtime/streaming.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::grid {
namespace {

void convolve_directly(Context& context, const Convolution& problem) {
  runtime::Workspace(context).choose(
      [&](auto& gpu) { convolve_directly_on_gpu(gpu, problem); },
      [&](auto& cpu) {
        const std::int64_t rows = problem.y_size[1];
        const auto across = divide_up<std::int64_t>(problem.y_size[2], direct_piece);
        runtime::share_each(cpu.threads, problem.y_size[0] * rows * across, [&](std::int64_t k) {
          runtime::dispatch(cpu.instruction_set, [&]<runtime::InstructionSet set>() {
            simd_entry_convolve<set>(problem,
                                     {k / across / rows, k / across % rows, k % across * direct_piece});
          });
        });
      });
}

/// Returns false if the GPU's own transforms met a value that is not finite, and another plan must deal with
/// it.
bool run_own_transforms(Context& context, const Convolution& problem, ConvolutionEngine engine) {
  return runtime::Workspace(context).choose(
      [&](auto& gpu) {
        if (engine == ConvolutionEngine::four_step) return convolve_in_four_steps_on_gpu(gpu, problem);
        convolve_fused_on_gpu(gpu, problem);
        return true;
      },
      [](auto&) { return false; });
}

/// Plans and runs a convolution whose arrays are on the device.
ConvolveMethod run(Context& context, const Convolution& problem, ConvolveMethod wanted) {
  for (const ConvolutionPlan& plan : plan_convolution(context.resources(), problem, wanted)) {
    if (plan.engine == ConvolutionEngine::direct) break;
    if (plan.engine == ConvolutionEngine::tiles) {
      if (convolve_by_tiles(context, problem, plan.tile)) return plan.method;
      break;
    }
    if (run_own_transforms(context, problem, plan.engine)) return plan.method;
  }
  convolve_directly(context, problem);
  return ConvolveMethod::direct;
}

/// Streams a signal in host memory through the GPU, `length` results at a time.
ConvolveMethod stream(Context& context, const Convolution& whole, std::int64_t length,
                      ConvolveMethod wanted) {
  const std::size_t size = size_of(whole.element);
  std::vector<Convolution> parts;
  std::vector<runtime::Piece> pieces;
  for (std::int64_t first = 0; first < whole.y_size[2]; first += length) {
    Convolution& part = parts.emplace_back(whole);
    const std::int64_t place = whole.origin[2] + first;
    const std::int64_t start = std::max<std::int64_t>(place - whole.h_size[2] + 1, 0);
    part.y_size[2] = std::min(length, whole.y_size[2] - first);
    part.x_size[2] = std::min(place + part.y_size[2], whole.x_size[2]) - start;
    part.origin[2] = place - start;
    pieces.push_back({{static_cast<const std::byte*>(whole.x) + (start * size), part.x_size[2] * size},
                      {static_cast<std::byte*>(whole.y) + (first * size), part.y_size[2] * size}});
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

/// Sets up the sizes only, without the axes along which both arrays have one element.
Convolution pose(const ConstView& x, const ConstView& h, const Shape& result) {
  Convolution problem{x.element, nullptr, nullptr, nullptr, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}, {}};
  int place = 3;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (x.shape[axis] == 1 && h.shape[axis] == 1) continue;
    problem.x_size[--place] = x.shape[axis];
    problem.h_size[place] = h.shape[axis];
    problem.y_size[place] = result[axis];
    problem.origin[place] = (x.shape[axis] + h.shape[axis] - 1 - result[axis]) / 2;
  }
  return problem;
}

}  // namespace

ConvolveMethod convolve_floats(Context& context, const ConstView& x, const ConstView& h, const View& y,
                               ConvolveMethod wanted) {
  const auto& [larger, smaller] = h.size() > x.size() ? std::tie(h, x) : std::tie(x, h);
  Convolution problem = pose(larger, smaller, y.shape);
  runtime::Workspace work(context);
  problem.h = work.in(smaller).data;
  if (problem.is_signal() && wanted != ConvolveMethod::whole && !work.holds(larger) && !work.holds(y)) {
    const std::size_t bytes =
        work.choose([](auto& gpu) { return piece_bytes(gpu); }, [](auto&) { return std::size_t{0}; });
    const auto length =
        std::max<std::int64_t>(static_cast<std::int64_t>(bytes / size_of(x.element)), 4 * smaller.size());
    problem.x = larger.data;
    problem.y = y.data;
    if (y.size() > 2 * length) return stream(context, problem, length, wanted);
  }
  problem.x = work.in(larger).data;
  problem.y = work.out(y).data;
  const ConvolveMethod method = run(context, problem, wanted);
  work.finish();
  return method;
}

}  // namespace gridstride::grid
