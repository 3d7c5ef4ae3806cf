#include "finance/equity/grid/stencil.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::equity::grid {
namespace {

/// The distances from a node to its neighbours.
struct Gaps {
  double below;
  double above;

  /// The first derivative is the slope of the chord, which stays stable on a stretched mesh (Veldman and
  /// Rinzema 1992).
  [[nodiscard]] Stencil central(double drift, double variance, double mixed) const {
    const double span = below + above;
    return {((variance / below) - drift) / span, ((variance / above) + drift) / span, mixed / span};
  }

  /// Returns the least variance at which neither neighbour has a negative weight. It amounts to upwinding.
  [[nodiscard]] double monotone_variance(double drift) const {
    return std::max(drift * below, -drift * above);
  }
};

}  // namespace

std::vector<Stencil> spot_stencils(const UnitPut& put, const Mesh& mesh) {
  const std::vector<double>& spots = mesh.spots;
  const auto variances = put.is_heston ? std::span(mesh.variances) : std::span(&put.v0, 1);
  std::vector<Stencil> stencils(spots.size() * variances.size());
  for (std::size_t i = 1; i + 1 < spots.size(); ++i) {
    const Gaps gaps{(spots[i] - spots[i - 1]) / spots[i], (spots[i + 1] - spots[i]) / spots[i]};
    // The mean variance decides, since Heston's paths spend much time near zero, where upwinding would blur.
    const double added = std::max(gaps.monotone_variance(put.carry()) - put.mean_variance, 0.0);
    for (std::size_t j = 0; j < variances.size(); ++j)
      stencils[(i * variances.size()) + j] = gaps.central(put.carry(), variances[j] + added, 1);
  }
  return stencils;
}

std::vector<Stencil> variance_stencils(const UnitPut& put, const Mesh& mesh) {
  if (!put.is_heston) return {Stencil{}};
  const std::vector<double>& v = mesh.variances;
  const auto drift = [&](std::size_t j) { return put.inflow - (put.reversion * v[j]); };
  const std::size_t last = v.size() - 1;
  std::vector<Stencil> stencils(v.size());
  stencils[0].above = drift(0) / v[1];
  stencils[last].below = std::max(-drift(last), 0.0) / (v[last] - v[last - 1]);
  for (std::size_t j = 1; j < last; ++j) {
    const Gaps gaps{v[j] - v[j - 1], v[j + 1] - v[j]};
    const double variance = put.xi * put.xi * v[j];
    // Upwinding sets in only away from the variance's mean path, where its blur does not reach the price.
    const double distance = std::max(v[j] / std::max({put.v0, 2 * put.mean_variance, 1e-300}),
                                     std::min(put.v0, put.mean_variance / 2) / v[j]);
    const double added = std::max(gaps.monotone_variance(drift(j)) - variance, 0.0);
    stencils[j] = gaps.central(drift(j), variance + (std::clamp(distance - 1.2, 0.0, 1.0) * added),
                               put.rho * put.xi * v[j]);
  }
  return stencils;
}

}  // namespace gridstride::finance::equity::grid
