/// Cuts a simulation into rounds, and shares each round among the ranks.
#pragma once

#include <cstdint>
#include <span>

#include "montecarlo/batch_sums.hpp"

namespace gridstride::montecarlo {

/// What the rounds need of the device that runs the tiles.
class TileDevice {
 public:
  virtual ~TileDevice() = default;

  /// Runs at most `tiles_per_round` tiles of this rank's own batches, and adds them to their batches.
  virtual void add(TileRange tiles) = 0;
  /// Brings the host's sums of this rank's batches up to date. They may be changed before the next add().
  virtual void settle() {}
  /// Runs some tiles of one batch. Each `length` of them are added in order to one row of `pieces`, which
  /// starts at zero.
  virtual void add_to_pieces(TileRange tiles, int length, std::span<double> pieces) = 0;

  /// The number of tiles that it runs at once.
  std::int64_t workers = 1;
  std::int64_t tiles_per_round = 1;
};

/// Returns the batches whose sums this rank keeps during a run. There may be none.
Slab own_batches(const BatchSums& sums);

/// Returns whether dealing out whole batches would leave the workers idle for over a tenth of the time.
bool is_uneven(std::int64_t batches, std::int64_t workers);

/// Runs rounds until the work's paths are done or its `progress` says to stop, and gives every rank all the
/// sums. It goes on from where an earlier call ended, which must be at a whole layer. Among ranks, `progress`
/// must give each the same answer.
void run_rounds(const Workload& work, BatchSums& sums, TileDevice& device);

}  // namespace gridstride::montecarlo
