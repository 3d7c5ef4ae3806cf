#include <bit>

#include "parallel/transpose.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {
namespace {

constexpr int threads = 256;
constexpr int thread_bits = 8;

/// A tile is 16 KB, which keeps enough loads in flight to fill the memory's pipes.
template <class T>
constexpr int tile_bits =
    sizeof(T) <= 4 ? 12 : (sizeof(T) == 8 ? 11 : 10);  // NOLINT(*-nested-conditional-operator)

/// Tiles are 2^along_bits wide: square if the plane allows, and otherwise as long as it is thin.
struct Tiling {
  int along_bits;
  std::uint64_t across;
  std::uint64_t down;
};

/// Gives each thread its points of a tile whose lines have 2^bits points, with neighbouring threads along a
/// line: visit(turn, line, point).
template <int turns, class Visit>
__device__ __forceinline__ void cover(int bits, int lines, int points, const Visit& visit) {
  const int line = static_cast<int>(threadIdx.x) >> bits;
  const int point = static_cast<int>(threadIdx.x) & ((1 << bits) - 1);
  GS_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
    const int own_line = line + ((turn << thread_bits) >> bits);
    const int own_point = point + ((turn << thread_bits) & ((1 << bits) - 1));
    if (own_line < lines && own_point < points) visit(turn, own_line, own_point);
  }
}

/// `square` fixes the tile's sides when compiling, which halves the instructions.
template <class T, bool square>
__global__ void __launch_bounds__(threads, 4)
    tile_kernel(const T* __restrict__ from, T* __restrict__ to, const __grid_constant__ StridedCopy copy,
                const Tiling tiling) {
  constexpr int turns = 1 << (tile_bits<T> - thread_bits);
  const int along_bits = square ? tile_bits<T> / 2 : tiling.along_bits;
  const int down_bits = tile_bits<T> - along_bits;
  // Each column has one spare place, which spreads a row over the banks.
  __shared__ std::array<T, (1 << tile_bits<T>)+(1 << (square ? tile_bits<T> / 2 : tile_bits<T> - 1))> tile;
  const int pitch = (1 << down_bits) + 1;

  const std::uint64_t in_plane = tiling.across * tiling.down;
  for (std::uint64_t index = blockIdx.x; index < in_plane * copy.planes; index += gridDim.x) {
    const StridedAxis start = copy.start(index / in_plane);
    const auto row = static_cast<std::int64_t>(index % in_plane / tiling.across) << down_bits;
    const auto column = static_cast<std::int64_t>(index % tiling.across) << along_bits;
    const auto rows = static_cast<int>(std::min<std::int64_t>(copy.down.extent - row, 1 << down_bits));
    const auto columns =
        static_cast<int>(std::min<std::int64_t>(copy.along.extent - column, 1 << along_bits));
    const T* source = from + start.from + (row * copy.down.from) + (column * copy.along.from);
    T* target = to + start.to + (row * copy.down.to) + column;

    std::array<T, turns> held;
    if (square || copy.turns()) {
      cover<turns>(down_bits, columns, rows, [&](int turn, int x, int y) {
        held[turn] = source[(x * copy.along.from) + (y * copy.down.from)];
      });
      cover<turns>(down_bits, columns, rows,
                   [&](int turn, int x, int y) { tile[(x * pitch) + y] = held[turn]; });
      __syncthreads();
      cover<turns>(along_bits, rows, columns,
                   [&](int turn, int y, int x) { held[turn] = tile[(x * pitch) + y]; });
    } else {
      cover<turns>(along_bits, rows, columns, [&](int turn, int y, int x) {
        held[turn] = source[(x * copy.along.from) + (y * copy.down.from)];
      });
    }
    cover<turns>(along_bits, rows, columns,
                 [&](int turn, int y, int x) { target[(y * copy.down.to) + x] = held[turn]; });
    __syncthreads();
  }
}

/// For planes that would leave a tile nearly empty.
template <class T>
__global__ void __launch_bounds__(threads)
    point_kernel(const T* __restrict__ from, T* __restrict__ to, const __grid_constant__ StridedCopy copy) {
  const auto width = static_cast<unsigned>(copy.along.extent);
  const auto area = static_cast<unsigned>(width * copy.down.extent);
  for (std::uint64_t index = (std::uint64_t{blockIdx.x} * threads) + threadIdx.x; index < area * copy.planes;
       index += std::uint64_t{gridDim.x} * threads) {
    const StridedAxis start = copy.start(index / area);
    const unsigned row = static_cast<unsigned>(index % area) / width;
    const unsigned column = static_cast<unsigned>(index % area) % width;
    to[start.to + (row * copy.down.to) + column] =
        from[start.from + (row * copy.down.from) + (column * copy.along.from)];
  }
}

int bits_to_hold(std::int64_t extent) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(extent - 1)));
}

template <class T>
void copy_as(runtime::Gpu& gpu, const StridedCopy& copy, const T* from, T* to) {
  constexpr int bits = tile_bits<T>;
  const std::int64_t area = copy.along.extent * copy.down.extent;
  if (area <= 1 << (bits - 3)) {
    gpu.launch("copying", point_kernel<T>, {runtime::blocks_for(area * copy.planes, 4 * threads), threads},
               from, to, copy);
    return;
  }
  const int wanted = copy.turns() ? std::max(bits / 2, bits - bits_to_hold(copy.down.extent)) : bits;
  const int along_bits = std::min(wanted, bits_to_hold(copy.along.extent));
  const Tiling tiling{
      along_bits, static_cast<std::uint64_t>(divide_up(copy.along.extent, std::int64_t{1} << along_bits)),
      static_cast<std::uint64_t>(divide_up(copy.down.extent, std::int64_t{1} << (bits - along_bits)))};
  const auto tiles = static_cast<std::int64_t>(tiling.across * tiling.down) * copy.planes;
  gpu.launch("transposing",
             copy.turns() && along_bits == bits / 2 ? tile_kernel<T, true> : tile_kernel<T, false>,
             {runtime::blocks_for(tiles, 1), threads}, from, to, copy, tiling);
}

}  // namespace

void copy_on_gpu(runtime::Gpu& gpu, const StridedCopy& copy, const ConstView& from, const View& to) {
  with_movable(from.element, [&]<class T>() { copy_as(gpu, copy, from.as<T>(), to.as<T>()); });
}

}  // namespace gridstride::parallel
