/// Path tracing with persistent threads, each of which takes a new sample as soon as its path ends. Every
/// sample's radiance is stored separately, and a second kernel adds up each pixel's samples in order.
#include "render/film.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::tracing {
namespace {

constexpr int block_threads = 128;
/// The number of samples that a warp takes from the queue at once.
constexpr unsigned handful = 128;

/// The work of one launch. A pixel's samples are consecutive, so that a warp's camera rays are coherent.
struct Tile {
  std::uint32_t first_pixel;
  std::uint32_t pixels;
  std::uint32_t first_sample;
  std::uint32_t samples;
  Vec* radiance;
  unsigned* taken;
  unsigned long long* rays;
};

/// With more blocks per multiprocessor, register spills cost as much as the extra warps gain.
template <bool full, bool extended>
__global__ void __launch_bounds__(block_threads, full || extended ? 4 : 6)
    path_kernel(const __grid_constant__ Shot shot, const __grid_constant__ Tile tile) {
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned total = tile.pixels * tile.samples;
  Path<full, extended> path;
  unsigned own = nothing;
  unsigned next = 0;
  unsigned end = 0;
  while (true) {
    const unsigned idle = __ballot_sync(~0U, own == nothing);
    if (next == end && end < total) {
      next = min(__shfl_sync(~0U, lane == 0 ? atomicAdd(tile.taken, handful) : 0, 0), total);
      end = min(next + handful, total);
    }
    if (next == end && idle == ~0U) break;
    if (const unsigned offered = next + __popc(idle & ((1U << lane) - 1)); own == nothing && offered < end) {
      own = offered;
      path.start(shot, tile.first_pixel + (own / tile.samples), tile.first_sample + (own % tile.samples));
    }
    next = min(next + __popc(idle), end);
    __syncwarp();
    if (own != nothing && !path.extend(shot)) {
      tile.radiance[own] = path.radiance;
      own = nothing;
    }
  }
  atomicAdd(tile.rays, path.rays);
}

auto kernel_for(const Shot& shot) {
  if (shot.is_pass) return path_kernel<true, false>;
  if (shot.world.extended) return path_kernel<true, true>;
  return shot.world.plain ? path_kernel<false, false> : path_kernel<true, false>;
}

__global__ void develop_kernel(const Tile tile, Pixel* film) {
  const unsigned pixel = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (pixel >= tile.pixels) return;
  Pixel sums = film[tile.first_pixel + pixel];
  for (unsigned k = 0; k < tile.samples; ++k) sums.add(tile.radiance[(pixel * tile.samples) + k]);
  film[tile.first_pixel + pixel] = sums;
}

}  // namespace

std::int64_t expose_on_gpu(runtime::Gpu& gpu, const Shot& shot, Pixel* film, std::uint32_t first,
                           std::uint32_t count) {
  const auto pixels = static_cast<std::uint32_t>(shot.width * shot.own_rows());
  // A launch ends with its longest paths running alone, so tiles are large.
  const auto room = static_cast<std::uint32_t>(
      std::clamp<std::size_t>(gpu.limits().scratch_bytes / 4 / sizeof(Vec), 1024, 1 << 25));
  const std::uint32_t samples = std::min(count, std::max(room / pixels, 64U));
  const std::uint32_t together = std::min(room / samples, pixels);
  runtime::Scratch scratch(gpu);
  Tile tile{.radiance = scratch.take<Vec>(std::min<std::size_t>(room, std::size_t{pixels} * count)),
            .taken = scratch.take<unsigned>(1),
            .rays = scratch.zeros<unsigned long long>(1)};
  const auto kernel = kernel_for(shot);
  const auto blocks = static_cast<unsigned>(gpu.resident_blocks(kernel, block_threads));
  for (tile.first_sample = first; tile.first_sample < first + count; tile.first_sample += samples) {
    for (tile.first_pixel = 0; tile.first_pixel < pixels; tile.first_pixel += together) {
      tile.samples = std::min(samples, first + count - tile.first_sample);
      tile.pixels = std::min(together, pixels - tile.first_pixel);
      gpu.zero(tile.taken, 1);
      gpu.launch("tracing paths", kernel, {blocks, block_threads}, shot, tile);
      gpu.launch("adding samples", develop_kernel,
                 {runtime::blocks_for(tile.pixels, block_threads), block_threads}, tile, film);
    }
  }
  return static_cast<std::int64_t>(gpu.download(tile.rays));
}

}  // namespace gridstride::tracing
