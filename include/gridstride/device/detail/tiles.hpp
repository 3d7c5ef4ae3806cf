/// The division of a Monte Carlo run that fixes the order of its sums, however the work is shared out.
///
/// Path p belongs to batch p mod 256. A tile is 32 consecutive paths of one batch, and tile t belongs to
/// batch t mod 256. A tile's paths are summed in a fixed pattern, and each batch adds up its tiles in a fixed
/// order, in f64. The method of batch means then gives the standard error of any linear function of the
/// outputs. A large book has the same tiles in fewer batches.
#pragma once

#include <cstdint>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::montecarlo {

inline constexpr int batch_count = 256;
inline constexpr int tile_paths = warp_size;

/// Returns the index of the path in a given slot of a tile. It may lie past the end of the run.
GS_INLINE std::int64_t path_of(std::int64_t tile, int slot) {
  return ((tile / batch_count * tile_paths + slot) * batch_count) + (tile % batch_count);
}

/// Returns how many tiles hold any of the first `paths` paths. integrate() passes a larger `tile_size`.
constexpr std::int64_t tile_count(std::int64_t paths, int tile_size = tile_paths) {
  const std::int64_t layer = std::int64_t{batch_count} * tile_size;
  const std::int64_t rest = paths % layer;
  return (paths / layer * batch_count) + (rest < batch_count ? rest : batch_count);
}

/// A range of the tiles of `batches` batches, from `first_batch` on. `first` counts only those tiles.
struct TileRange {
  std::int64_t first = 0;
  std::int64_t count = 0;
  int first_batch = 0;
  int batches = batch_count;
  /// The number of batches in the whole run.
  int period = batch_count;

  /// Returns the index, within the whole run, of the tile at `position` in this range.
  [[nodiscard]] GS_INLINE std::int64_t operator[](std::int64_t position) const {
    const std::int64_t own = first + position;
    return batches == period ? own : (own / batches * period) + first_batch + (own % batches);
  }
  /// Returns the position of the first tile of `batch`. Its later tiles are `batches` positions apart.
  [[nodiscard]] GS_INLINE int offset_of(int batch) const {
    return static_cast<int>((batch - first_batch + batches - (first % batches)) % batches);
  }
};

}  // namespace gridstride::montecarlo
