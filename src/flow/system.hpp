/// A run, as kernels see it.
#pragma once

#include "flow/clock.hpp"
#include "flow/layers.hpp"
#include "gridstride/array.hpp"
#include "gridstride/device/detail/philox.hpp"

namespace gridstride::flow {

/// The modes' random numbers. They do not depend on the grid, so a finer run has the same large scales.
struct Dice {
  random::PhiloxKey key;
  std::int64_t first_member;

  /// Returns the same words for a mode and its stored conjugate. The caller conjugates where `mirrored`.
  [[nodiscard]] GS_INLINE auto words(random::Stream stream, int member, int mx, int my,
                                     std::uint64_t step) const {
    const auto row = static_cast<std::uint16_t>(mirrored(mx, my) ? -my : my);
    const std::uint64_t index = (step >> 32U << 56U) |
                                (static_cast<std::uint64_t>(first_member + member) << 32U) |
                                (static_cast<std::uint64_t>(mx) << 16U) | row;
    return random::philox(key, stream, index, static_cast<std::uint32_t>(step));
  }
  GS_INLINE static bool mirrored(int mx, int my) { return mx == 0 && my < 0; }
};

struct Ring {
  double least_squared = 1;
  double most_squared = 0;
  /// The standard deviation of the forcing of a mode's real or imaginary part, over unit time.
  double deviation = 0;

  [[nodiscard]] GS_INLINE bool holds(double k_squared) const {
    return k_squared > least_squared && k_squared <= most_squared;
  }
};

/// The arrays are of Complex<Real>, laid out by `modes`.
struct System {
  Modes modes;
  Element real;
  Control control;
  std::array<Damping, 2> damping;
  double gradient_x;
  double gradient_y;
  Ring ring;
  Dice dice;
  Stratification vertical;

  void* state;
  /// A stage's state, and then its tendency N.
  void* stage;
  /// The weighted sum of this step's tendencies so far.
  void* sum;
  /// The tables e and p of step.hpp. With two layers e is a matrix, and `decay` has an array for each of its
  /// columns. Without steady forcing, `push` and `steady` are null.
  void* decay;
  void* push;
  /// The modes of the steady forcing and of the topography, each laid out as one field of one plane, or null.
  const void* steady;
  const void* topography;
  Clock* clocks;
  /// The partial sums, as [column][member], for the columns of all ranks.
  Sums* column_sums;
};

/// Reads one mode of a system's arrays, in f64. Without `geostrophic`, q is known to be ω, which is quicker.
template <class Real, bool geostrophic = true>
struct ModeReader {
  using Mode = Complex<double>;
  const System& system;
  int mx;
  int my;
  Wave<double> k{system.modes, mx, my};

  /// An array that is null reads as zero.
  [[nodiscard]] GS_INLINE Mode at(const void* array, int plane = 0, int field = 0) const {
    if (array == nullptr) return {};
    return cast<double>(
        load(static_cast<const Complex<Real>*>(array) + system.modes.index(plane, field, mx) + my));
  }
  [[nodiscard]] GS_INLINE Mode omega(int plane) const { return at(system.state, plane, vorticity); }
  [[nodiscard]] GS_INLINE Mode q(int plane) const {
    const Stratification& vertical = system.vertical;
    if (!geostrophic || vertical.stretching == 0) return omega(plane);
    const int layer = system.modes.layer_of(plane);
    const Mode other = system.modes.layers > 1 ? omega(plane ^ 1) : Mode{};
    return omega(plane) +
           (((omega(plane) * vertical.own_stretching(layer)) - (other * vertical.coupling[layer])) *
            k.inverse_squared());
  }
  [[nodiscard]] GS_INLINE bool on_the_bottom(int plane) const {
    return !geostrophic || system.modes.layer_of(plane + 1) == 0;
  }
  [[nodiscard]] GS_INLINE Mode eta(int plane) const {
    return geostrophic && on_the_bottom(plane) ? at(system.topography) : Mode{};
  }
  /// Returns the mode's weight in a mean square over the depth.
  [[nodiscard]] GS_INLINE double weight(int plane) const {
    return copies(mx) * (geostrophic ? system.vertical.depth[system.modes.layer_of(plane)] : 1);
  }
};

}  // namespace gridstride::flow
