/// Derivatives of real or complex arrays along their axes. A result has the type of its input, and shares no
/// memory with it.
#pragma once

#include <optional>
#include <vector>

#include "gridstride/array.hpp"

namespace gridstride {

/// The positions of the grid points along one axis.
struct GridAxis {
  /// The distance between points, which must not be zero. It is ignored if there are coordinates.
  double spacing = 1;
  /// The position of each point, strictly increasing or strictly decreasing.
  std::vector<double> coordinates{};
  /// Whether the axis wraps around. The array does not repeat its first point at the end.
  bool periodic = false;
  /// The distance after which coordinates repeat. Periodic ones need it, unless they are evenly spaced.
  std::optional<double> period{};
};

enum class DerivativeMethod {
  /// Finite differences. At an end that is not periodic the stencil slides inward.
  stencil,
  /// The derivative of the trigonometric interpolant. Points must be evenly spaced, and count as periodic.
  spectral,
};

struct DerivativeOptions {
  /// The order of the derivative, from 1 to 4.
  int order = 1;
  /// A stencil's error falls as this power of the spacing: 2 to 12, with an odd one rounded up. An axis that
  /// is not periodic needs order + accuracy points. 0 means 8, or near an end as much of that as the values
  /// support, since a long one-sided stencil magnifies noise.
  int accuracy = 0;
  DerivativeMethod method = DerivativeMethod::stencil;
};

/// Differentiates `f` along `axis`. A negative `axis` counts from the end.
void derivative(Context& context, const ConstView& f, const View& result, int axis = -1,
                const GridAxis& grid = {}, const DerivativeOptions& options = {});

/// result[k] is the derivative along axis k, so `result` has one more axis, in front. `grid` has an entry for
/// each axis of `f`, or one for all.
void gradient(Context& context, const ConstView& f, const View& result, const std::vector<GridAxis>& grid,
              int accuracy = 0, DerivativeMethod method = DerivativeMethod::stencil);

/// Computes the sum of the second derivatives along all the axes.
void laplacian(Context& context, const ConstView& f, const View& result, const std::vector<GridAxis>& grid,
               int accuracy = 0, DerivativeMethod method = DerivativeMethod::stencil);

/// Returns the step between coordinates, if they are evenly spaced but for rounding to text or to f32.
std::optional<double> even_spacing(const std::vector<double>& coordinates);

}  // namespace gridstride
