#include <numbers>

#include "core/complex.hpp"
#include "grid/stencil_weights.hpp"
#include "grid/sweep.hpp"
#include "gridstride/device/for_each.hpp"

namespace gridstride::grid {
namespace {

template <class Real>
struct Weights : LagrangeBasis {
  /// Computes one weight. `column` counts the centred table's columns, and then the boundary table's rows.
  GS_INLINE void operator()(std::int64_t tap, std::int64_t column) const {
    const int reach = stencil.reach;
    if (column < stencil.columns()) {
      const bool unused = stencil.stretched && stencil.is_end(column);
      static_cast<Real*>(stencil.weights)[(tap * stencil.tap_step()) + (column * stencil.column_step())] =
          unused || tap > 2 * reach ? 0
                                    : static_cast<Real>(weight(column, column - reach, (2 * reach) + 1, tap));
      return;
    }
    const std::int64_t row = column - stencil.columns();
    const std::int64_t point = row < reach ? row : row + stencil.points - (2 * reach);
    if (tap < stencil.end_width && point >= 0 && point < stencil.points)
      static_cast<Real*>(stencil.end_weights)[(row * most_width) + tap] =
          static_cast<Real>(weight(point, stencil.end_start(point), stencil.end_width, tap));
  }
};

template <class Real>
struct Differentiate {
  Complex<Real>* spectra;
  std::int64_t points;
  double per_points;
  double fundamental;
  int order;

  [[nodiscard]] GS_INLINE Complex<Real> read(const Node& node) const { return spectra[node.index]; }
  GS_INLINE void write(const Node& node, Complex<Real> mode) const {
    // The Nyquist mode is a cosine, whose odd derivatives vanish at the points.
    const bool vanishes = order % 2 == 1 && 2 * node.at[2] == points;
    const double wavenumber = vanishes ? 0 : fundamental * static_cast<double>(node.at[2]);
    Complex<double> turned{mode.re * per_points, mode.im * per_points};
    for (int k = 0; k < order; ++k) turned = {-turned.im * wavenumber, turned.re * wavenumber};
    spectra[node.index] = {static_cast<Real>(turned.re), static_cast<Real>(turned.im)};
  }
};

}  // namespace

void compute_weights(Context& context, const Stencil& stencil, const Abscissas& abscissas, int order) {
  with_real(stencil.element, [&]<class Real>() {
    for_each(context, stencil.taps(), stencil.columns() + (2 * stencil.reach),
             Weights<Real>{{stencil, abscissas, order}});
  });
}

void differentiate_spectra(Context& context, const View& spectra, std::int64_t points, double spacing,
                           int order) {
  const auto count = static_cast<double>(points);
  with_real(real_of(spectra.element), [&]<class Real>() {
    sweep(context, {{1, spectra.shape[0], spectra.shape[1]}},
          Differentiate<Real>{spectra.as<Complex<Real>>(), points, 1 / count,
                              2 * std::numbers::pi / (count * spacing), order});
  });
}

}  // namespace gridstride::grid
