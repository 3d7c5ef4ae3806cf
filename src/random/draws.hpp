/// The standard normal draws of a path: a function of the seed, the path's index and the draw's index alone.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include "gridstride/device/detail/lanes.hpp"
#include "gridstride/device/detail/normal.hpp"
#include "gridstride/device/detail/philox.hpp"
#include "gridstride/device/detail/sobol.hpp"
#include "gridstride/device/detail/tiles.hpp"

namespace gridstride::random {

enum class Source { philox, sobol, replay };

/// One point of a Brownian bridge, built from the known points on either side. A point's index is that of the
/// step which it ends, and -1 stands for a point that contributes nothing.
template <class Real>
struct BridgePoint {
  int step;
  int left;
  int right;
  Real left_weight;
  Real right_weight;
  Real deviation;
};

/// The data that a kernel needs to generate draws. DrawTables owns the arrays.
template <class Real>
struct Draws {
  PhiloxKey key;
  Source source;
  int steps;
  int factors;
  unsigned antithetic;  // 0 or 1
  /// Whether each of the model's steps takes two of these `steps`, whose draws it merges. The path then
  /// follows the same Brownian motion as one with steps of half the length.
  bool merged;

  const BridgePoint<Real>* bridge;  // in order of construction
  const Real* inverse_root_length;  // 1 / sqrt(length) for each step
  const int* dimension_of;          // [bridge point][factor]; -1 past the end of the Sobol table
  const SobolDimension* dimensions;
  const Scramble* scrambles;  // [dimension][replication]

  const Real* replay;  // [path][step][factor]
  std::int64_t replay_paths;

  /// Whether the draws can be made as they are needed, with no memory.
  [[nodiscard]] GS_INLINE bool streamed() const { return source == Source::philox && !merged; }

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

/// The indices of the paths in a lane: `first + slot * spacing`. The spacing is a multiple of
/// sobol_replications, so that they share a scramble.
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

/// Returns a Sobol normal. Index i is point i / 32 of replication i mod 32. Philox supplies any extra draws.
template <class Lane, class Real>
GS_INLINE Lane sobol_normal(const Draws<Real>& draws, LanePaths paths, int draw) {
  const int dimension = draws.dimension_of[draw];
  if (dimension < 0) return normal_from_tail(philox_tails<Lane>(draws, paths, draw)[0]);
  const Scramble scramble =
      draws.scrambles[(dimension * sobol_replications) + (paths.first % sobol_replications)];
  return normal_from_tail(Lanes<Lane>::template generate<1>([&](int slot) {
    const auto point = static_cast<std::uint32_t>(draws.index(paths[slot]) / sobol_replications);
    const std::uint32_t word = scramble.coordinate(draws.dimensions[dimension].reversed_coordinate(point));
    return std::array{signed_tail<Real>(word, draws.sign(paths[slot]))};
  })[0]);
}

/// Builds each factor's Brownian motion in place, coarse to fine, then takes its scaled increments.
template <class Lane, class Real>
GS_INLINE void fill_sobol(const Draws<Real>& draws, LanePaths paths, Column<Lane> normals) {
  for (int rank = 0; rank < draws.steps; ++rank) {
    const BridgePoint<Real> point = draws.bridge[rank];
    GS_NO_UNROLL
    for (int factor = 0; factor < draws.factors; ++factor) {
      const auto at = [&](int step) { return step < 0 ? Lane(0) : normals[(step * draws.factors) + factor]; };
      const Lane mean =
          mul_add(point.left_weight, at(point.left), Lane(point.right_weight) * at(point.right));
      normals[(point.step * draws.factors) + factor] =
          mul_add(point.deviation, sobol_normal<Lane>(draws, paths, (rank * draws.factors) + factor), mean);
    }
  }
  for (int factor = 0; factor < draws.factors; ++factor) {
    Lane before(0);
    for (int step = 0; step < draws.steps; ++step) {
      Lane& normal = normals[(step * draws.factors) + factor];
      const Lane after = normal;
      normal = (after - before) * Lane(draws.inverse_root_length[step]);
      before = after;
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

/// Writes `normals[step * factors + factor]`, which needs room up to the next multiple of four.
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
