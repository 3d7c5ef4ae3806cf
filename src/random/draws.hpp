/// The standard normal draws of a path: a function of the seed, the path's index and the draw's index alone.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include "gridstride/device/detail/lanes.hpp"
#include "gridstride/device/detail/normal.hpp"
#include "gridstride/device/detail/philox.hpp"
#include "gridstride/device/detail/tiles.hpp"
#include "random/sobol_bridge.hpp"

namespace gridstride::random {

enum class Source { philox, sobol, replay };

/// How a NormalStream gets its draws: from either generator as they are needed, or else from fill_normals().
enum class Streaming { philox, sobol, none };

/// The data that a kernel needs to generate draws. DrawTables owns the arrays.
template <class Real>
struct Draws {
  PhiloxKey key;
  Source source;
  Streaming streaming;
  int steps;
  int factors;
  unsigned antithetic;  // 0 or 1
  /// Whether each of the model's steps takes two of these `steps`, whose draws it merges. The path then
  /// follows the same Brownian motion as one with steps of half the length.
  bool merged;

  /// There is a split for each step, in order of construction, and then one whose `first` is `steps`.
  const BridgeSplit<Real>* bridge;
  SobolCoordinates sobol;
  /// Whether the bridge takes more normals than Sobol has dimensions. If so, `from_philox` marks those that
  /// Philox supplies. It is indexed [split][factor].
  bool exceeds_sobol;
  const std::uint8_t* from_philox;

  const Real* replay;  // [path][step][factor]
  std::int64_t replay_paths;

  /// Returns the index of a path's random numbers. An antithetic pair shares one index, and its second path
  /// negates the normals. The two are neighbours in a batch, so that batches stay independent.
  [[nodiscard]] GS_INLINE std::uint64_t index(std::uint64_t path) const {
    constexpr std::uint64_t batch_bits = montecarlo::batch_count - 1;
    return ((path >> antithetic) & ~batch_bits) | (path & batch_bits);
  }
  [[nodiscard]] GS_INLINE Real sign(std::uint64_t path) const {
    return ((static_cast<std::uint32_t>(path) / montecarlo::batch_count) & antithetic) != 0 ? -1 : 1;
  }
};

/// The indices of the paths in a lane: `first + slot * spacing`. They are successive paths of one tile.
struct LanePaths {
  std::int64_t first;
  int spacing;

  GS_INLINE std::int64_t operator[](int slot) const { return first + (std::int64_t{slot} * spacing); }
};

/// Returns the four draws from number 4 · `block` on, as inputs for normal_from_tail().
template <class Lane, class Real>
GS_INLINE std::array<Lane, 4> philox_tails(const Draws<Real>& draws, LanePaths paths, int block) {
  return Lanes<Lane>::template generate<4>([&](int slot) {
    const auto words = philox(draws.key, Stream::draws, draws.index(paths[slot]), block);
    const Real sign = draws.sign(paths[slot]);
    return std::array{signed_tail<Real>(words[0], sign), signed_tail<Real>(words[1], sign),
                      signed_tail<Real>(words[2], sign), signed_tail<Real>(words[3], sign)};
  });
}

template <class Lane, class Real>
GS_INLINE void fill_philox(const Draws<Real>& draws, LanePaths paths, Column<Lane> normals) {
  for (int block = 0; 4 * block < draws.steps * draws.factors; ++block) {
    const auto tails = philox_tails<Lane>(draws, paths, block);
    GS_UNROLL
    for (int k = 0; k < 4; ++k) normals[(4 * block) + k] = normal_from_tail(tails[k]);
  }
}

/// Makes the normals of a path's Sobol point. Index i is point i / 32 of replication i mod 32.
///
/// On the GPU, each lane finds the tile's word for one coordinate in 32, and passes it to the others. So all
/// the lanes of a warp must make the same calls, each for the path in its own slot of one tile.
template <class Lane>
class SobolNormals {
 public:
  /// The number of coordinates taken so far.
  [[nodiscard]] GS_INLINE unsigned taken() const { return taken_; }

  /// Returns the normals of the next `count` coordinates. Every call must ask for the same number.
  template <unsigned count, class Real>
  GS_INLINE std::array<Lane, count> take(const Draws<Real>& draws, LanePaths paths) {
    static_assert(warp_size % count == 0);
    constexpr unsigned slots = montecarlo::tile_paths;
    const auto low_bits = static_cast<std::uint32_t>(paths.first);
    const unsigned first_slot = low_bits / montecarlo::batch_count % slots;
    const Scramble* scrambles =
        draws.sobol.scrambles + ((low_bits % sobol_replications * draws.sobol.size) + taken_);
    const std::uint8_t* slot_words = draws.sobol.slot_words + ((taken_ * slots) + first_slot);
    const auto point = static_cast<std::uint32_t>(draws.index(paths.first) / sobol_replications);
#ifdef __CUDA_ARCH__
    if (taken_ % warp_size == 0) {
      // These loads bring the next 32 coordinates' tables into the L1 cache. Both terms are always zero: the
      // word for slot 0, and the low bit of an even multiplier.
      const std::uint32_t zero =
          draws.sobol.slot_words[(taken_ + first_slot) * slots] | (scrambles[first_slot].key[1] & 1U);
      own_tile_word_ = zero ^ draws.sobol.tile_word(point, taken_ + first_slot);
    }
#endif
    std::array<Lane, count> normals;
    GS_UNROLL
    for (unsigned k = 0; k < count; ++k) {
#ifdef __CUDA_ARCH__
      const std::uint32_t tile_word = __shfl_sync(~0U, own_tile_word_, taken_ + k);  // the lane wraps at 32
#else
      const std::uint32_t tile_word = draws.sobol.tile_word(point, taken_ + k);
#endif
      const Scramble scramble = scrambles[k];
      normals[k] = normal_from_tail(Lanes<Lane>::template generate<1>([&](int slot) {
        const std::uint32_t word = scramble.coordinate(tile_word ^ slot_words[(k * slots) + slot]);
        return std::array{signed_tail<Real>(word, draws.sign(paths[slot]))};
      })[0]);
    }
    taken_ += count;
    return normals;
  }

 private:
  unsigned taken_ = 0;
  [[maybe_unused]] std::uint32_t own_tile_word_ = 0;
};

/// Builds the bridge in place. A run of steps keeps its scaled increment where its first step's draw will be.
template <class Lane, class Real>
GS_INLINE void fill_sobol(const Draws<Real>& draws, LanePaths paths, Column<Lane> normals) {
  SobolNormals<Lane> sobol;
  GS_NO_UNROLL
  for (int index = 0; index < draws.steps; ++index) {
    const BridgeSplit<Real> split = draws.bridge[index];
    GS_NO_UNROLL
    for (int factor = 0; factor < draws.factors; ++factor) {
      Lane& first = normals[(split.first * draws.factors) + factor];
      const Lane whole = index == 0 ? Lane(0) : first;
      const int draw = (index * draws.factors) + factor;
      const Lane normal = draws.exceeds_sobol && draws.from_philox[draw] != 0
                              ? normal_from_tail(philox_tails<Lane>(draws, paths, draw)[0])
                              : sobol.template take<1>(draws, paths)[0];
      // The bridge's first split has both parts in one place, so its first part is written last.
      normals[(split.second * draws.factors) + factor] = split.second_part(whole, normal);
      first = split.first_part(whole, normal);
    }
  }
}

template <class Lane, class Real>
GS_INLINE void fill_replay(const Draws<Real>& draws, LanePaths paths, Column<Lane> normals) {
  const int count = draws.steps * draws.factors;
  for (int draw = 0; draw < count; ++draw) {
    normals[draw] = Lanes<Lane>::template generate<1>([&](int slot) {
      return std::array{paths[slot] < draws.replay_paths ? draws.replay[(paths[slot] * count) + draw]
                                                         : Real(0)};
    })[0];
  }
}

template <class Lane, class Real>
GS_INLINE void merge_steps(const Draws<Real>& draws, Column<Lane> normals) {
  GS_NO_UNROLL
  for (int draw = 0; draw < draws.steps / 2 * draws.factors; ++draw) {
    const int first = draw + (draw / draws.factors * draws.factors);
    normals[draw] = (normals[first] + normals[first + draws.factors]) * Lane(1 / std::numbers::sqrt2_v<Real>);
  }
}

/// Writes `normals[step * factors + factor]`, which needs room up to the next multiple of four. On the GPU,
/// the lanes of a warp must call it together, each for the path in its own slot of one tile.
template <class Lane, class Real>
GS_OUTLINE void fill_normals(const Draws<Real>& draws, LanePaths paths, Column<Lane> normals) {
  if (draws.source == Source::philox) {
    fill_philox(draws, paths, normals);
  } else if (draws.source == Source::sobol) {
    fill_sobol(draws, paths, normals);
  } else {
    fill_replay(draws, paths, normals);
  }
  if (draws.merged) merge_steps(draws, normals);
}

/// Returns 1 for the paths whose index is below `count`, and 0 for the rest.
template <class Lane>
GS_INLINE Lane present(LanePaths paths, std::int64_t count) {
  return Lanes<Lane>::template generate<1>(
      [&](int slot) { return std::array{RealOf<Lane>(paths[slot] < count)}; })[0];
}

}  // namespace gridstride::random
