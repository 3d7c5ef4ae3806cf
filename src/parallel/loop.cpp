
#include <bit>

#include "core/require.hpp"
#include "gridstride/device/for_each.hpp"
#include "parallel/gpu_blocks.hpp"
#include "runtime/resources.hpp"
#include "runtime/threads.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride {
namespace {

#if GRIDSTRIDE_CUDA
/// Makes a block as wide as the rows allow, and fills the rest of it with more rows and then planes.
runtime::LaunchShape launch_shape(const Shape& extents) {
  unsigned left = detail::loop_block_threads;
  const auto threads_along = [&](std::int64_t extent, unsigned most) {
    const unsigned threads =
        std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>({extent, left, most})));
    left /= threads;
    return threads;
  };
  const unsigned x = threads_along(extents[2], left);
  const unsigned y = threads_along(extents[1], left);
  const unsigned z = threads_along(extents[0], 64);
  const bool plenty = count_of(extents) > 1 << 22;
  return {.blocks = {runtime::blocks_for(extents[2], x * (plenty ? detail::loop_points_a_thread : 1)),
                     std::min(runtime::blocks_for(extents[1], y), 65535U),
                     std::min(runtime::blocks_for(extents[0], z), 65535U)},
          .threads = {x, y, z}};
}
#endif

}  // namespace

void parallel::require_kernel(const Context& context, const void* kernel) {
  require(context.stream() == nullptr || kernel != nullptr,
          "to run a function of your own on a GPU, compile the calling file with nvcc");
}

void detail::run_loop(Context& context, const Loop& loop) {
  parallel::require_kernel(context, loop.kernel);
  Shape extents;
  for (const auto [begin, end] : loop.box) {
    if (end <= begin) return;
    constexpr std::int64_t limit = std::int64_t{1} << 61U;
    require(begin > -limit && end < limit, "the range from {} to {} reaches past 2^61", begin, end);
    extents.push_back(end - begin);
  }
  const runtime::Resources& resources = context.resources();
#if GRIDSTRIDE_CUDA
  if (resources.gpu) {
    Box box = loop.box;
    std::array<void*, 2> arguments{loop.body, &box};
    resources.gpu->select();
    resources.gpu->launch("for_each", loop.kernel, launch_shape(extents), arguments.data());
    return;
  }
#endif
  runtime::share_out(resources.threads, count_of(extents), 1, loop.on_cpu);
}

}  // namespace gridstride
