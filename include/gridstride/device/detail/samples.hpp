/// The random points for integrate(), as a function of the seed and the sample's index.
///
/// Sample p is at position p / 256 of batch p mod 256. Positions are grouped so that each group uses whole
/// four-word Philox blocks; a point of one or two dimensions would otherwise waste much of a block. A tile
/// consists of rows of 32 groups, one group for each lane of a warp.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "gridstride/device/detail/philox.hpp"
#include "gridstride/device/detail/sobol.hpp"
#include "gridstride/device/detail/tiles.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride::detail {

struct SampleLayout {
  int dimensions;

  [[nodiscard]] GS_INLINE constexpr int group_size() const { return dimensions <= 2 ? 4 / dimensions : 1; }
  [[nodiscard]] GS_INLINE constexpr int blocks() const { return divide_up(dimensions, 4); }
  /// Returns the number of rows in a tile, which is enough that summing it costs little beside its draws.
  [[nodiscard]] GS_INLINE constexpr int rows() const { return divide_up(64, blocks()); }
  [[nodiscard]] GS_INLINE constexpr int tile_size() const { return rows() * warp_size * group_size(); }
};

struct SampleSource {
  random::PhiloxKey key;
  std::int64_t samples;
  /// These two tables are used only by the Sobol sampler.
  const random::SobolDimension* dimensions;
  const random::Scramble* scrambles;
};

class SampleTile {
 public:
  GS_INLINE SampleTile(const SampleSource& source, SampleLayout layout, std::uint64_t tile)
      : source_(source), layout_(layout), tile_(tile) {}

  /// Returns the number of samples in the tile. They fill its positions from the first on.
  [[nodiscard]] GS_INLINE int size() const {
    const auto in_batch = divide_up<std::uint64_t>(source_.samples - batch(), montecarlo::batch_count);
    return static_cast<int>(std::min<std::uint64_t>(in_batch - first_position(), layout_.tile_size()));
  }

  /// Returns the four words from 4 · `block` on of the group at (row, lane). Its points are consecutive.
  template <Sampler sampler>
  [[nodiscard]] GS_INLINE std::array<std::uint32_t, 4> words(int row, int lane, int block) const {
    if constexpr (sampler == Sampler::philox) {
      // Only the block number changes between rows, so some of Philox's first products can leave the loop.
      return random::philox(source_.key, random::Stream::draws, (tile_ * warp_size) + lane,
                            (row * layout_.blocks()) + block);
    } else {
      const auto word = [&](int k) GS_INLINE_LAMBDA {
        const int dimension = k % layout_.dimensions;
        const std::uint64_t position =
            first_position() + (((row * warp_size) + lane) * layout_.group_size()) + (k / layout_.dimensions);
        const auto point = static_cast<std::uint32_t>(((position * montecarlo::batch_count) + batch()) /
                                                      random::sobol_replications);
        return source_
            .scrambles[(dimension * random::sobol_replications) + (batch() % random::sobol_replications)]
            .coordinate(source_.dimensions[dimension].reversed_coordinate(point));
      };
      return {word(4 * block), word((4 * block) + 1), word((4 * block) + 2), word((4 * block) + 3)};
    }
  }

 private:
  [[nodiscard]] GS_INLINE std::uint64_t batch() const { return tile_ % montecarlo::batch_count; }
  [[nodiscard]] GS_INLINE std::uint64_t first_position() const {
    return tile_ / montecarlo::batch_count * layout_.tile_size();
  }

  const SampleSource& source_;
  SampleLayout layout_;
  std::uint64_t tile_;
};

/// Maps a word to the midpoint of one of 2^32 equal cells of (0, 1), or one of 2^23 cells in f32.
template <class Real>
GS_INLINE Real uniform_from(std::uint32_t word) {
  if constexpr (std::is_same_v<Real, double>) {
    return (word + 0.5) * 0x1p-32;
  } else {
    const std::uint32_t one_to_two = (word >> 9U) + 0x3F800000U;
#ifdef __CUDA_ARCH__
    return __uint_as_float(one_to_two) - (1 - 0x1p-24F);
#else
    return std::bit_cast<float>(one_to_two) - (1 - 0x1p-24F);
#endif
  }
}

}  // namespace gridstride::detail
