/// The nonlinear terms. Every engine goes the same way, and transforms only the columns that are kept:
///
/// 1. spread: each column of û, v̂ and the carried fields is transformed along y;
/// 2. rows: u + iv is transformed along x as one complex line, multiplied, and transformed back;
/// 3. gather: each column of the product's two parts is transformed back along y, and differentiated.
///
/// A rank takes its own columns through the first and last, and its own rows through the second.
///
/// The product is (u + iv) c for a carried field c, which gives ∇·(u c). For vorticity in f64 it is
/// (u + iv)², by Basdevant's identity u·∇ω = ∂x∂y (v² − u²) + (∂x² − ∂y²) uv. That needs no ω on the grid,
/// but its second derivatives would magnify the rounding of f32. Two layers and topography need the first
/// form. The part of q that is a multiple of the layer's own ψ is left out, since the flow runs along its
/// contours.
#pragma once

#include <functional>

#include "flow/clock.hpp"
#include "flow/layers.hpp"
#include "runtime/resources.hpp"

namespace gridstride::flow {

/// The arguments of one evaluation of the nonlinear terms. `to` may be the same array as `from`.
struct Pass {
  Modes modes;
  const void* from;
  void* to;
  Clock* clocks;
  double gradient_x;
  double gradient_y;
  /// Whether to include the ensemble members that have already reached their target time.
  bool everyone;
  bool notes_speed;
  /// Each layer's F, and the topography's modes or null.
  std::array<double, 2> coupling;
  const void* topography;

  [[nodiscard]] GS_INLINE Clock& clock(int plane) const { return clocks[modes.member_of(plane)]; }
  [[nodiscard]] GS_INLINE bool skips(int plane) const { return !everyone && !clock(plane).running(); }
};

template <class Real>
struct Advection : Pass {
  using Mode = Complex<Real>;

  GS_INLINE static bool by_basdevant(const Modes& modes) { return sizeof(Real) == 8 && !modes.carries_more; }
  /// Returns the number of arrays that are spread, of which û and v̂ are the first two.
  GS_INLINE static int slots(const Modes& modes) { return (by_basdevant(modes) ? 1 : 2) + modes.fields; }

  [[nodiscard]] GS_INLINE bool squares(int field) const { return by_basdevant(modes) && field == vorticity; }
  /// Returns a field's slot, which is its index among those arrays.
  [[nodiscard]] GS_INLINE int slot_of(int field) const { return slots(modes) - modes.fields + field; }

  /// Returns the column of the state from which the array in `slot` is computed.
  [[nodiscard]] GS_INLINE const Mode* column(int plane, int slot, int mx) const {
    return static_cast<const Mode*>(from) +
           modes.index(plane, slot == slot_of(scalar) ? scalar : vorticity, mx);
  }
  [[nodiscard]] GS_INLINE Mode spread(Mode mode, int slot, int mx, int my) const {
    if (slot >= 2 && mx == 0 && my == 0) return {};  // a scalar's mean would add nothing but rounding
    return slot >= 2 ? mode : Wave<Real>(modes, mx, my).velocity(mode, slot == 0 ? 1 : 0, slot == 0 ? 0 : 1);
  }

  /// Returns whether a slot also takes rest_of_q(), which is the other layer's stretching and the topography.
  [[nodiscard]] GS_INLINE bool takes_rest_of_q(int slot) const {
    return modes.carries_more && slot == slot_of(vorticity);
  }
  [[nodiscard]] GS_INLINE Mode rest_of_q(int plane, int mx, int my) const {
    const int layer = modes.layer_of(plane);
    Mode rest{};
    if (topography != nullptr && layer == modes.layers - 1)
      rest = load(static_cast<const Mode*>(topography) + modes.index(0, 0, mx) + my);
    if (modes.layers == 1) return rest;
    return rest - (load(column(plane ^ 1, 0, mx) + my) * Wave<Real>(modes, mx, my).inverse_squared() *
                   static_cast<Real>(coupling[layer]));
  }

  /// These return the coefficients of a + ib at m_x and −m_x, from those of the real lines a and b at m_x.
  GS_INLINE static Mode joined(Mode a, Mode b, int mx) { return mx == 0 ? Mode{a.re, b.re} : a + times_i(b); }
  GS_INLINE static Mode joined_mirror(Mode a, Mode b) { return conjugate(a - times_i(b)); }
  /// Inverts joined(): returns twice the coefficient of a (part 0) or of b (part 1).
  GS_INLINE static Mode parted(int part, Mode z, Mode mirror) {
    return part == 0 ? z + conjugate(mirror) : times_i(conjugate(mirror) - z);
  }

  /// Computes |u| / dx + |v| / dy at one point, from w = u + iv.
  struct Speed {
    Real x;
    Real y;

    GS_INLINE explicit Speed(const Modes& modes)
        : x(static_cast<Real>(modes.unit_x * modes.nx * 0.15915494309189533577)),
          y(static_cast<Real>(modes.unit_y * modes.ny * 0.15915494309189533577)) {}
    GS_INLINE Real operator()(Mode w) const { return multiply_add(std::abs(w.re), x, std::abs(w.im) * y); }
  };

  /// One column of a field's tendency: source() plus the term() of each part of the product.
  struct Gather {
    const Modes& modes;
    int field;
    bool squared;
    int mx;
    const Mode* omega;
    Mode* to;
    Real gradient_x;
    Real gradient_y;
    Real scale;

    /// Returns the mean gradient's source term. It reads the vorticity, so the scalar is gathered first.
    [[nodiscard]] GS_INLINE Mode source(int my) const {
      return field == vorticity ? Mode{}
                                : Wave<Real>(modes, mx, my).velocity(omega[my], -gradient_x, -gradient_y);
    }
    [[nodiscard]] GS_INLINE Mode term(int part, Mode product, int my) const {
      const Wave<Real> k(modes, mx, my);
      if (squared) return product * (scale * (part == 0 ? -k.x * k.y : (k.x - k.y) * (k.x + k.y) / 2));
      return times_i(product) * (-scale * (part == 0 ? k.x : k.y));
    }
  };

  [[nodiscard]] GS_INLINE Gather gather(int plane, int field, int mx) const {
    return {modes,
            field,
            squares(field),
            mx,
            column(plane, 0, mx),
            static_cast<Mode*>(to) + modes.index(plane, field, mx),
            static_cast<Real>(gradient_x),
            static_cast<Real>(gradient_y),
            Real{0.5} / (static_cast<Real>(modes.nx) * static_cast<Real>(modes.ny))};
  }
};

using Engine = std::function<void(const Pass&)>;

Engine engine_on_cpu(runtime::Resources& cpu, const Modes& modes, Element real);
/// Returns the cuFFT engine, for any grid and any number of ranks. It uses the context's scratch memory.
Engine engine_on_gpu(Context& context, runtime::Gpu& gpu, Element real);
/// Returns an engine of three kernels that do their own FFTs, for a single rank. The result is empty unless
/// both sides of the grid are lengths that the kernels support.
Engine fused_engine_on_gpu(runtime::Gpu& gpu, const Modes& modes, Element real);

}  // namespace gridstride::flow
