/// The draws of an integrand, as a function of the seed and the sample's index.
///
/// Sample p is at position p / 256 of batch p mod 256. Positions come in groups, which take whole Philox
/// blocks: a point of one or two dimensions would otherwise waste most of one. A tile is some rows of 32
/// groups.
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
  /// Enough that summing a tile costs little beside its draws.
  [[nodiscard]] GS_INLINE constexpr int rows() const { return divide_up(64, blocks()); }
  [[nodiscard]] GS_INLINE constexpr int tile_size() const { return rows() * warp_size * group_size(); }
};

struct SampleSource {
  random::PhiloxKey key;
  std::int64_t samples;
  /// With Sobol.
  const random::SobolDimension* dimensions;
  const random::Scramble* scrambles;
};

class SampleTile {
 public:
  GS_INLINE SampleTile(const SampleSource& source, SampleLayout layout, std::uint64_t tile)
      : source_(source),
        layout_(layout),
        batch_(tile % parallel::batch_count),
        first_group_(tile / parallel::batch_count * layout.rows() * warp_size) {}

  /// The samples that it holds, from its first position on.
  [[nodiscard]] GS_INLINE int size() const {
    const std::uint64_t in_batch = divide_up<std::uint64_t>(source_.samples - batch_, parallel::batch_count);
    return static_cast<int>(
        std::min<std::uint64_t>(in_batch - (first_group_ * layout_.group_size()), layout_.tile_size()));
  }

  /// Words 4 `block` to 4 `block` + 3 of one of its groups, whose points follow one another.
  template <Sampler sampler>
  [[nodiscard]] GS_INLINE std::array<std::uint32_t, 4> words(unsigned group, int block) const {
    if constexpr (sampler == Sampler::philox) {
      return random::philox(source_.key, random::Stream::draws, index(first_group_ + group), block);
    } else {
      const auto word = [&](int k) {
        const int dimension = ((4 * block) + k) % layout_.dimensions;
        const std::uint64_t sample =
            index(((first_group_ + group) * layout_.group_size()) + (((4 * block) + k) / layout_.dimensions));
        return source_
            .scrambles[(dimension * random::sobol_replications) + (batch_ % random::sobol_replications)]
            .coordinate(source_.dimensions[dimension].reversed_coordinate(
                static_cast<std::uint32_t>(sample / random::sobol_replications)));
      };
      return {word(0), word(1), word(2), word(3)};
    }
  }

 private:
  [[nodiscard]] GS_INLINE std::uint64_t index(std::uint64_t position) const {
    return (position * parallel::batch_count) + batch_;
  }

  const SampleSource& source_;
  SampleLayout layout_;
  std::uint64_t batch_;
  std::uint64_t first_group_;
};

/// The middle of one of 2^32 cells of (0, 1), or in f32 of 2^23.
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
