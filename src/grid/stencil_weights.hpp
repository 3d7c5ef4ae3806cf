/// The weights of finite differences on any points.
#pragma once

#include <array>

#include "grid/stencil.hpp"

namespace gridstride::grid {

struct LagrangeBasis {
  Stencil stencil;
  Abscissas abscissas;
  int order;

  [[nodiscard]] GS_INLINE double distance(std::int64_t from, std::int64_t to) const {
    if (!stencil.stretched) return static_cast<double>(to - from) * abscissas.spacing * abscissas.per_unit;
    const std::int64_t place = stencil.wrapped(to);
    const std::int64_t turns = place == to ? 0 : (to - place) / stencil.points;
    return (abscissas.coordinates[place] - abscissas.coordinates[from] +
            (static_cast<double>(turns) * abscissas.period)) *
           abscissas.per_unit;
  }

  /// The derivatives of a polynomial at one point, from the zeroth up.
  using Derivatives = std::array<double, most_order + 1>;

  /// Multiplies the polynomial by a linear factor, whose root is that far from the point.
  GS_INLINE static void add_root(Derivatives& derivatives, double root) {
    for (int k = most_order; k > 0; --k) derivatives[k] = (k * derivatives[k - 1]) - (root * derivatives[k]);
    derivatives[0] *= -root;
  }

  /// Returns the derivative at `point` of the Lagrange basis polynomial that is 1 at the stencil's `tap`.
  [[nodiscard]] GS_INLINE double weight(std::int64_t point, std::int64_t start, int width,
                                        std::int64_t tap) const {
    Derivatives derivatives{1};
    const double own = distance(point, start + tap);
    double divisor = 1;
    for (int other = 0; other < width; ++other) {
      if (other == tap) continue;
      const double root = distance(point, start + other);
      add_root(derivatives, root);
      divisor *= own - root;
    }
    return derivatives[order] / divisor;
  }
};

}  // namespace gridstride::grid
