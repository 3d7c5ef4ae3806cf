#include <bit>

#include "parallel/transpose.hpp"
#include "runtime/gpu.hpp"

namespace gridstride::parallel {
namespace {

constexpr int transpose_threads = 256;
constexpr int thread_bits = 8;

/// The log2 of a tile's element count. A 16 KB tile keeps enough loads in flight to saturate memory.
template <class T>
constexpr int tile_bits =
    sizeof(T) <= 4 ? 12 : (sizeof(T) == 8 ? 11 : 10);  // NOLINT(*-nested-conditional-operator)

/// Tiles are 2^along_bits wide. They are square if the plane allows, and elongated if it is thin.
struct Tiling {
  int along_bits;
  unsigned across;
  unsigned down;
};

/// Calls visit(turn, line, point) for each of this thread's points in a tile whose lines have 2^bits points.
/// Neighbouring threads take neighbouring points of a line.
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

/// A square tile has compile-time sides, which halves the instructions. A skewed tile starts each output row
/// on a 32-byte sector, because a sector that two blocks write is slow. A direct tile bypasses shared memory,
/// because it is not transposed or is so thin that the cache coalesces its reads.
enum class Tile { square, skewed, oblong, direct };

/// The number of elements by which a tile's rows may start before the tile itself.
template <class T, Tile kind>
constexpr int lead = 0;
template <class T>
constexpr int lead<T, Tile::skewed> = 32 / sizeof(T);

/// Copies one tile. `source` and `target` point `lead` columns before it. Counting from there, the valid
/// columns run from `begin` up to `end`.
template <class T, Tile kind>
__device__ __forceinline__ void move_tile(const T* __restrict__ source, T* __restrict__ target,
                                          const StridedCopy& copy, int along_bits, int rows, int begin,
                                          int end) {
  constexpr int turns = 1 << (tile_bits<T> - thread_bits);
  constexpr int read_turns =
      turns + divide_up(lead<T, kind> << (tile_bits<T> - (tile_bits<T> / 2)), transpose_threads);
  const int down_bits = tile_bits<T> - along_bits;
  const int pitch = (1 << down_bits) + 1;  // one element of padding avoids bank conflicts
  std::array<T, read_turns> held;
  const auto load = [&](int turn, int x, int y) {
    if (x >= begin) held[turn] = source[(x * copy.along.from) + (y * copy.down.from)];
  };
  const auto write = [&](const auto& value_at) {
    cover<turns>(along_bits, rows, kind == Tile::skewed ? 1 << along_bits : end, [&](int turn, int y, int x) {
      if constexpr (kind == Tile::skewed) {
        const auto start = static_cast<unsigned>(std::bit_cast<std::uintptr_t>(target) / sizeof(T)) +
                           (y * static_cast<unsigned>(copy.down.to));
        x += lead<T, kind> - static_cast<int>(start % lead<T, kind>);
        if (x < begin || x >= end) return;
      }
      target[(y * copy.down.to) + x] = value_at(turn, y, x);
    });
  };
  if constexpr (kind == Tile::direct) {
    cover<turns>(along_bits, rows, end, [&](int turn, int y, int x) { load(turn, x, y); });
    write([&](int turn, int, int) { return held[turn]; });
  } else {
    __shared__ std::array<T, (read_turns << thread_bits) +
                                 (1 << (kind == Tile::oblong ? tile_bits<T> - 2 : (tile_bits<T> / 2) + 1))>
        tile;
    cover<read_turns>(down_bits, end, rows, load);
    cover<read_turns>(down_bits, end, rows,
                      [&](int turn, int x, int y) { tile[(x * pitch) + y] = held[turn]; });
    __syncthreads();
    write([&](int, int y, int x) { return tile[(x * pitch) + y]; });
  }
}

template <class T, Tile kind>
__global__ void __launch_bounds__(transpose_threads, 4)
    tile_kernel(const T* __restrict__ from, T* __restrict__ to, const __grid_constant__ StridedCopy copy,
                const Tiling tiling) {
  constexpr bool square = kind == Tile::square || kind == Tile::skewed;
  const int along_bits = square ? tile_bits<T> / 2 : tiling.along_bits;
  const int down_bits = tile_bits<T> - along_bits;
  const int width = (1 << along_bits) + lead<T, kind>;

  const unsigned in_plane = tiling.across * tiling.down;
  const StridedAxis start = copy.start(blockIdx.x / in_plane);
  const auto row = std::int64_t{blockIdx.x % in_plane / tiling.across} << down_bits;
  const auto column = (std::int64_t{blockIdx.x % tiling.across} << along_bits) - lead<T, kind>;
  const auto rows = static_cast<int>(std::min<std::int64_t>(copy.down.extent - row, 1 << down_bits));
  const int begin = column < 0 ? lead<T, kind> : 0;
  const auto end = static_cast<int>(std::min<std::int64_t>(copy.along.extent - column, width));
  const T* source = from + start.from + (row * copy.down.from) + (column * copy.along.from);
  T* target = to + start.to + (row * copy.down.to) + column;
  // Without bounds to check, all of a thread's loads are in flight together.
  if (square && rows == 1 << down_bits && begin == 0 && end == width) {
    move_tile<T, kind>(source, target, copy, along_bits, 1 << down_bits, 0, width);
  } else {
    move_tile<T, kind>(source, target, copy, along_bits, rows, begin, end);
  }
}

/// Copies one element per thread at a time, for planes so small that a tile would be nearly empty.
template <class T>
__global__ void __launch_bounds__(transpose_threads)
    point_kernel(const T* __restrict__ from, T* __restrict__ to, const __grid_constant__ StridedCopy copy) {
  const auto width = static_cast<unsigned>(copy.along.extent);
  const auto area = static_cast<unsigned>(width * copy.down.extent);
  for (std::uint64_t index = (std::uint64_t{blockIdx.x} * transpose_threads) + threadIdx.x;
       index < area * static_cast<std::uint64_t>(copy.planes);
       index += std::uint64_t{gridDim.x} * transpose_threads) {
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
    gpu.launch("copying", point_kernel<T>,
               {runtime::blocks_for(area * copy.planes, 4 * transpose_threads), transpose_threads}, from, to,
               copy);
    return;
  }
  const int wanted = copy.turns() ? std::max(bits / 2, bits - bits_to_hold(copy.down.extent)) : bits;
  const int along_bits = std::min(wanted, bits_to_hold(copy.along.extent));
  auto* kernel = along_bits == bits / 2 ? tile_kernel<T, Tile::square> : tile_kernel<T, Tile::oblong>;
  std::int64_t length = copy.along.extent;
  if (!copy.turns() || std::min(length, copy.down.extent) <= 4) {
    kernel = tile_kernel<T, Tile::direct>;
  } else if (along_bits == bits / 2 && length >= 256 && length * sizeof(T) % 32 != 0) {
    kernel = tile_kernel<T, Tile::skewed>;
    length += lead<T, Tile::skewed> - 1;
  }
  const Tiling tiling{along_bits, runtime::blocks_for(length, 1 << along_bits),
                      runtime::blocks_for(copy.down.extent, 1 << (bits - along_bits))};
  // Tiles average over 128 points, so no card has the memory for more tiles than a grid has blocks.
  gpu.launch("transposing", kernel,
             {static_cast<unsigned>(copy.planes) * tiling.across * tiling.down, transpose_threads}, from, to,
             copy, tiling);
}

}  // namespace

void copy_on_gpu(runtime::Gpu& gpu, const StridedCopy& copy, const ConstView& from, const View& to) {
  with_movable(from.element, [&]<class T>() { copy_as(gpu, copy, from.as<T>(), to.as<T>()); });
}

}  // namespace gridstride::parallel
