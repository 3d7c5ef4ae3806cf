/// How a Monte Carlo run is cut up, so that its sums have one order however the work is shared out.
///
/// Path p belongs to batch p mod 256. A tile is 32 consecutive paths of one batch, and tile t belongs to
/// batch t mod 256. A tile's paths are summed in a fixed pattern, and each batch adds up its tiles in order,
/// in f64. The spread between batches then gives a standard error, for any linear function of the outputs
/// too.
#pragma once

#include <cstdint>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::parallel {

inline constexpr int batch_count = 256;
inline constexpr int tile_paths = warp_size;

/// The index of the path in that slot of that tile. It may lie past the end of the run.
GS_INLINE std::int64_t path_of(std::int64_t tile, int slot) {
  return ((tile / batch_count * tile_paths + slot) * batch_count) + (tile % batch_count);
}

/// The number of tiles that hold any of the first `paths` paths. An integrand's tiles are larger than usual.
constexpr std::int64_t tile_count(std::int64_t paths, int tile_size = tile_paths) {
  const std::int64_t layer = std::int64_t{batch_count} * tile_size;
  const std::int64_t rest = paths % layer;
  return (paths / layer * batch_count) + (rest < batch_count ? rest : batch_count);
}

/// Some of the tiles of `batches` batches from `first_batch` on, which are numbered in their own order.
struct TileRange {
  std::int64_t first = 0;
  std::int64_t count = 0;
  int first_batch = 0;
  int batches = batch_count;

  /// The tile at a position in the range.
  [[nodiscard]] GS_INLINE std::int64_t operator[](std::int64_t position) const {
    const std::int64_t own = first + position;
    return batches == batch_count ? own : (own / batches * batch_count) + first_batch + (own % batches);
  }
  /// The position of the first tile of `batch`; later ones follow every `batches`.
  [[nodiscard]] GS_INLINE int offset_of(int batch) const {
    return static_cast<int>((batch - first_batch + batches - (first % batches)) % batches);
  }
};

}  // namespace gridstride::parallel
