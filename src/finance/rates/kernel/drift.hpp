/// The running sum that gives each forward its random shock and its spot-measure drift. It has one component
/// for each factor, and a forward's share is its dot product with that forward's loadings. A step of the
/// whole curve therefore costs O(forwards × factors), as in Joshi (2003).
#pragma once

#include <array>
#include <cstddef>
#include <numbers>

#include "finance/rates/kernel/program.hpp"
#include "gridstride/device/detail/lanes.hpp"

namespace gridstride::finance::rates {

/// A scale (a in step.hpp) with the multiples of it that a step needs. A GPU's multiply-add takes either a
/// constant from a table or a literal, so it is faster to look these up than to form them.
template <class Real>
struct TabledScale {
  Real whole;
  Real half;
  Real times_ln2;

  // NOLINTNEXTLINE(*-explicit-constructor): it stands for the scale in formulas
  GS_INLINE operator Real() const { return whole; }
};

/// These three take a plain scale, which is a number or a lane, or a tabled one.
template <class Scale>
GS_INLINE auto half_of(const Scale& scale) {
  if constexpr (requires { scale.half; }) {
    return scale.half;
  } else {
    return Scale(RealOf<Scale>(0.5)) * scale;
  }
}

template <class Scale>
GS_INLINE auto times_ln2(const Scale& scale) {
  if constexpr (requires { scale.times_ln2; }) {
    return scale.times_ln2;
  } else {
    return Scale(std::numbers::ln2_v<RealOf<Scale>>) * scale;
  }
}

template <class Lane, class Scale>
GS_INLINE Lane less_half(const Lane& value, const Scale& scale) {
  if constexpr (requires { scale.half; }) {
    return value - scale.half;
  } else {
    return mul_add(scale, RealOf<Lane>(-0.5), value);
  }
}

/// The drift sum for a small number of factors, kept in registers.
template <class Lane, int factors>
class DriftSum {
 public:
  using Real = RealOf<Lane>;
  static constexpr int quads = divide_up(factors, 4);
  using Loading = std::array<Quad<Real>, quads>;

  GS_INLINE static Loading loading(const Program<Real>& /*program*/, const Quad<Real>* table, int forward) {
    Loading loading{};
    if constexpr (factors > 1) {  // with one factor the loading is 1, and is never read
      GS_UNROLL
      for (int quad = 0; quad < quads; ++quad) loading[quad] = table[(forward * quads) + quad];
    }
    return loading;
  }

  /// Sets the sum to zero. Sums that are in use at once need different values of `which`.
  GS_INLINE void clear(const Program<Real>& /*program*/, Column<Lane> /*memory*/, int /*which*/) {
    GS_UNROLL
    for (int k = 0; k < factors; ++k) sum_[k] = Lane(0);
  }

  GS_INLINE void load(Column<Lane> from, int count, Real scale) {
    GS_UNROLL
    for (int k = 0; k < factors; ++k) {
      if (k == 0 || k < count) sum_[k] = from[k] * Lane(scale);
    }
  }

  GS_INLINE void store(Column<Lane> to, int count) const {
    GS_UNROLL
    for (int k = 0; k < factors; ++k) {
      if (k == 0 || k < count) to[k] = sum_[k];
    }
  }

  [[nodiscard]] GS_INLINE Lane seen_by(const Loading& loading) const {
    if constexpr (factors == 1) return sum_[0];
    Lane seen = Lane(loading[0][0]) * sum_[0];
    GS_UNROLL
    for (int k = 1; k < factors; ++k) seen = mul_add(loading[k / 4][k % 4], sum_[k], seen);
    return seen;
  }

  /// Returns that product less half of the scale, which is Itô's correction.
  template <class Scale>
  [[nodiscard]] GS_INLINE Lane move_of(const Scale& scale, const Loading& loading) const {
    if constexpr (factors == 1) return less_half(sum_[0], scale);
    Lane move(-half_of(scale));
    GS_UNROLL
    for (int k = 0; k < factors; ++k) move = mul_add(loading[k / 4][k % 4], sum_[k], move);
    return move;
  }

  /// Adds one forward's term, which is scale × value times its vector of loadings.
  template <class Scale>
  GS_INLINE void add(const Scale& scale, const Lane& value, const Loading& loading) {
    if constexpr (factors == 1) {
      sum_[0] = mul_add(scale, value, sum_[0]);
    } else {
      const Lane term = Lane(scale) * value;
      GS_UNROLL
      for (int k = 0; k < factors; ++k) sum_[k] = mul_add(loading[k / 4][k % 4], term, sum_[k]);
    }
  }

  /// Adds each forward's term in turn, and returns the sum's dot product with its loadings just after that.
  /// With `moves`, it returns move_of() in place of that product.
  template <bool moves = false, class Scale, std::size_t count>
  GS_INLINE std::array<Lane, count> scan(const std::array<Scale, count>& scales,
                                         const std::array<Lane, count>& values,
                                         const std::array<Loading, count>& loadings) {
    std::array<Lane, count> seen;
    GS_UNROLL
    for (std::size_t r = 0; r < count; ++r) {
      add(scales[r], values[r], loadings[r]);
      seen[r] = moves ? move_of(scales[r], loadings[r]) : seen_by(loadings[r]);
    }
    return seen;
  }

 private:
  std::array<Lane, factors> sum_;
};

/// The drift sum for any number of factors, kept in the path's state and zero-padded to a multiple of 4.
template <class Lane>
class DriftSum<Lane, any_factors> {
 public:
  using Real = RealOf<Lane>;
  using Loading = const Quad<Real>*;

  GS_INLINE static Loading loading(const Program<Real>& program, const Quad<Real>* table, int forward) {
    return table + (std::ptrdiff_t{forward} * program.loading_quads);
  }

  GS_INLINE void clear(const Program<Real>& program, Column<Lane> memory, int which) {
    quads_ = program.loading_quads;
    sum_ = memory.from(4 * quads_ * which);
    for (int k = 0; k < 4 * quads_; ++k) sum_[k] = Lane(0);
  }

  GS_INLINE void load(Column<Lane> from, int count, Real scale) {
    for (int k = 0; k < count; ++k) sum_[k] = from[k] * Lane(scale);
  }

  GS_INLINE void store(Column<Lane> to, int count) const {
    for (int k = 0; k < count; ++k) to[k] = sum_[k];
  }

  /// The factors are the outer loop here, so each component is loaded and stored once for all the forwards.
  template <bool moves = false, class Scale, std::size_t count>
  GS_INLINE std::array<Lane, count> scan(const std::array<Scale, count>& scales,
                                         const std::array<Lane, count>& values,
                                         const std::array<Loading, count>& loadings) {
    std::array<Lane, count> terms;
    std::array<Lane, count> seen;
    GS_UNROLL
    for (std::size_t r = 0; r < count; ++r) {
      terms[r] = Lane(scales[r]) * values[r];
      seen[r] = moves ? Lane(-half_of(scales[r])) : Lane(0);
    }
    GS_NO_UNROLL
    for (int quad = 0; quad < quads_; ++quad) {
      const Column<Lane> memory = sum_.from(4 * quad);
      std::array<Lane, 4> sum{memory[0], memory[1], memory[2], memory[3]};
      GS_UNROLL
      for (std::size_t r = 0; r < count; ++r) {
        const Quad<Real> weights = loadings[r][quad];
        GS_UNROLL
        for (int k = 0; k < 4; ++k) sum[k] = mul_add(weights[k], terms[r], sum[k]);
        Lane part = Lane(weights[0]) * sum[0];
        GS_UNROLL
        for (int k = 1; k < 4; ++k) part = mul_add(weights[k], sum[k], part);
        seen[r] += part;
      }
      GS_UNROLL
      for (int k = 0; k < 4; ++k) memory[k] = sum[k];
    }
    return seen;
  }

 private:
  Column<Lane> sum_;
  int quads_;
};

}  // namespace gridstride::finance::rates
