/// What a model's kernel needs to know of early exercise: the rule to follow, and the samples to record.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance {

/// Regressions are local (Bouchard and Warin, 2012): the exercise value falls in one of this many bins, and
/// each bin has a fit of its own.
inline constexpr int bin_count = 14;
/// Within a bin, the continuation value is a quadratic in the three state variables.
inline constexpr int continuation_terms = 10;

template <class Lane>
GS_INLINE Lane clamped(const Lane& x, RealOf<Lane> most) {
  using L = Lanes<Lane>;
  // On a CPU the minimum of two plain numbers is a call to the library.
  if constexpr (on_gpu || !std::is_floating_point_v<Lane>) {
    return L::max(L::min(x, Lane(most)), Lane(-most));
  } else {
    return std::clamp(x, -most, most);
  }
}

/// Returns 1, s, y, v, s² and the other products. s is the exercise value's position in its bin, which is
/// from -1 to 1 in an inner bin. The products are of clamped variables, so a far path is extrapolated
/// linearly.
template <class Lane>
GS_INLINE std::array<Lane, continuation_terms> quadratic_terms(const Lane& s, const Lane& y, const Lane& v) {
  const Lane near_s = clamped(s, 2);
  const Lane near_y = clamped(y, 4);
  const Lane near_v = clamped(v, 4);
  return {Lane(1),
          s,
          y,
          v,
          near_s * near_s,
          near_s * near_y,
          near_s * near_v,
          near_y * near_y,
          near_y * near_v,
          near_v * near_v};
}

template <class Real>
GS_INLINE int bin_among(const std::array<float, bin_count>& edges, Real value) {
  // A GPU counts faster in floating point.
  std::conditional_t<on_gpu, float, int> bin = 0;
  GS_UNROLL
  for (int k = 1; k < bin_count; ++k) bin += value > edges[k] ? 1 : 0;
  return static_cast<int>(bin);
}

/// How the state at one time is divided into bins and standardised.
struct Binning {
  /// Bin k holds the exercise values above `edges[k]`, up to the next edge.
  std::array<float, bin_count> edges;
  std::array<float, bin_count> centres;
  std::array<float, bin_count> inverse_widths;
  /// The means and the reciprocal standard deviations of the second and third variables.
  std::array<float, 2> means;
  std::array<float, 2> inverse_deviations;

  template <class Real>
  [[nodiscard]] GS_INLINE int bin_of(Real value) const {
    return bin_among(edges, value);
  }

  template <class Lane>
  [[nodiscard]] GS_INLINE std::array<Lane, continuation_terms> terms(int bin, const Lane& value,
                                                                     const Lane& second,
                                                                     const Lane& third) const {
    return quadratic_terms((value - Lane(centres[bin])) * Lane(inverse_widths[bin]),
                           (second - Lane(means[0])) * Lane(inverse_deviations[0]),
                           (third - Lane(means[1])) * Lane(inverse_deviations[1]));
  }
};

/// A fitted exercise rule. It estimates the continuation value from the exercise value and two other state
/// variables, and exercises where that is the smaller. It has a Binning's numbers and the coefficients, laid
/// out so that a GPU loads four at a time.
struct ExerciseRule {
  struct alignas(16) Scales {
    std::array<float, bin_count> edges;
    std::array<float, 2> means;
    std::array<float, 2> inverse_deviations;
  };
  struct alignas(16) Bin {
    float centre;
    float inverse_width;
    std::array<float, continuation_terms> coefficients;
  };
  Scales scales;
  std::array<Bin, bin_count> bins;

  /// Returns 1 where the rule exercises, and 0 elsewhere.
  template <class Lane>
  [[nodiscard]] GS_INLINE Lane taken(const Lane& value, const Lane& second, const Lane& third) const {
    if constexpr (std::is_floating_point_v<Lane>) {
      if (!on_gpu && !(value > 0)) return 0;
      std::conditional_t<on_gpu, const Scales, const Scales&> own = scales;
      std::conditional_t<on_gpu, const Bin, const Bin&> bin = bins[bin_among(own.edges, value)];
      const auto terms = quadratic_terms((value - bin.centre) * bin.inverse_width,
                                         (second - own.means[0]) * own.inverse_deviations[0],
                                         (third - own.means[1]) * own.inverse_deviations[1]);
      Lane continuation = bin.coefficients[0];
      GS_UNROLL
      for (int k = 1; k < continuation_terms; ++k) {
        continuation = on_gpu ? mul_add(bin.coefficients[k], terms[k], continuation)
                              : continuation + (bin.coefficients[k] * terms[k]);
      }
      return value > 0 && value > continuation ? 1 : 0;
    } else {
      // The paths of a SIMD batch fall in different bins, so they are taken one at a time.
      if (!Lanes<Lane>::any_greater(value, Lane(0))) return Lane(0);
      std::array<std::array<RealOf<Lane>, Lane::size>, 3> state;
      value.store(state[0].data());
      second.store(state[1].data());
      third.store(state[2].data());
      return Lanes<Lane>::template generate<1>(
          [&](int slot) { return std::array{taken(state[0][slot], state[1][slot], state[2][slot])}; })[0];
    }
  }
};

/// The values that a path records at each Stage, in this order. The exercise value is that of the next
/// opportunity, and `value_deflator` turns it into today's money. The three shocks are independent standard
/// normals from the stage's steps. The first is the one that moves the exercise value.
enum Sample : std::uint8_t {
  exercise_value,
  second_variable,
  third_variable,
  value_deflator,
  first_shock,
  second_shock,
  third_shock,
  sample_size
};
inline constexpr int shock_count = sample_size - first_shock;

/// The buffer for samples, indexed by [tile][value][path % 32]. The paths of the main pass record nothing.
template <class Real>
struct Recording {
  Real* samples;
  std::int64_t first_tile;
  /// Whether the buffer holds just one round of tiles, in the round's own order.
  bool by_round = false;

  /// `row` is the tile's position in its round.
  [[nodiscard]] GS_INLINE Real* of(std::int64_t tile, std::int64_t row, int values) const {
    return samples + ((by_round ? row : tile - first_tile) * values * warp_size);
  }
};

/// One link in the recursion that values an option from its last date back to today. It covers the time steps
/// from its point to the next stage's, and then the decision at its point, if there is one.
///
/// An exercise date between two points is decided at the earlier for a `share` of the trade, and at the later
/// for the rest. Between them the recursion carries two values: with the late decision, and without it.
struct Stage {
  enum Kind : std::uint8_t { carry, carry_late, decide, decide_late };

  Kind kind;
  /// The number of the sample's shocks that are random. The others are zero.
  std::uint8_t shocks;
  float share;
  /// Whether the third variable is a factor on every volatility, and the second shock is the one that moves
  /// it.
  bool random_variance = false;

  [[nodiscard]] GS_INLINE bool decides() const { return kind == decide || kind == decide_late; }
};

}  // namespace gridstride::finance
