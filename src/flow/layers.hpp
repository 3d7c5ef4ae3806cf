/// The vertical structure of a quasi-geostrophic flow. The state holds each layer's vorticity ω, from which
/// its potential vorticity follows mode by mode:
///
///     one layer:   q = ω − ψ/L²
///     two layers:  q₁ = ω₁ + F₁ (ψ₂ − ψ₁),    q₂ = ω₂ + F₂ (ψ₁ − ψ₂),    F₁ + F₂ = 1/L²,    H₁F₁ = H₂F₂
///
/// Advection and forcing are tendencies of q, and response() turns them into tendencies of ω.
#pragma once

#include <array>

#include "flow/modes.hpp"

namespace gridstride::flow {

/// The defaults are those of Navier–Stokes.
struct Stratification {
  /// This is 1/L².
  double stretching = 0;
  /// Each layer's F, which is zero for a lone layer, and its share of the depth.
  std::array<double, 2> coupling{};
  std::array<double, 2> depth{1, 0};
  double shear = 0;
  double beta = 0;

  /// Returns the northward gradient of a layer's mean potential vorticity.
  [[nodiscard]] GS_INLINE double mean_gradient(int layer) const {
    return beta + (layer == 0 ? coupling[0] : -coupling[1]) * shear;
  }
  /// Returns the factor of −ψ in a layer's own q.
  [[nodiscard]] GS_INLINE double own_stretching(int layer) const { return stretching - coupling[1 - layer]; }

  /// Returns the change in the ω of `layer` for a unit change in the q of `source`.
  template <class Real>
  [[nodiscard]] GS_INLINE Real response(int layer, int source, Real k_squared) const {
    if (stretching == 0) return 1;
    const Real part = layer == source ? k_squared + static_cast<Real>(coupling[1 - layer])
                                      : static_cast<Real>(coupling[layer]);
    return part * Lanes<Real>::reciprocal(k_squared + static_cast<Real>(stretching));
  }
};

}  // namespace gridstride::flow
