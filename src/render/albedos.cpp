#include "render/albedos.hpp"

#include <algorithm>

#include "render/rough_glass.hpp"

namespace gridstride::tracing {
namespace {

/// The integrals are sums over a Fibonacci lattice of this many points.
constexpr int lattice_points = 610;

std::array<float, 2> lattice_point(int k) {
  return {(static_cast<float>(k * 377 % lattice_points) + 0.5F) / lattice_points,
          (static_cast<float>(k) + 0.5F) / lattice_points};
}

Facets facets_of_row(int row) {
  return Facets(static_cast<float>(row) / (albedo_steps - 1));
}

Vec direction_of_column(int column) {
  const float share = static_cast<float>(column) / (albedo_steps - 1);
  const float cosine = most(share * share, 1e-4F);
  return {root(1 - (cosine * cosine)), 0, cosine};
}

Albedo mirror_albedo(const Facets& facets, Vec out) {
  Albedo albedo{};
  for (int k = 0; k < lattice_points; ++k) {
    const auto [u, v] = lattice_point(k);
    const Vec in = facets.sample(out, u, v);
    if (in.z <= 0) continue;
    const float share = facets.unblocked(out, in) / lattice_points;
    const float grazing = schlick_weight(dot(out, unit(out + in)));
    albedo = {albedo[0] + (share * (1 - grazing)), albedo[1] + (share * grazing)};
  }
  return albedo;
}

Albedo glass_albedo(const Facets& facets, Vec out, float ior) {
  const auto unblocked = [&](Vec in, float side) {
    return in.z * side > 0 ? facets.unblocked(out, {in.x, in.y, std::abs(in.z)}) : 0;
  };
  Albedo albedo{};
  for (int k = 0; k < lattice_points; ++k) {
    const auto [u, v] = lattice_point(k);
    const Vec half = facets.visible_normal(out, u, v);
    const float cosine = least(dot(out, half), 1.0F);
    const float mirrored = unblocked(reflected(out, half), 1);
    for (int inside = 0; inside < 2; ++inside) {
      const float ratio = inside == 1 ? 1 / ior : ior;
      float beyond = 0;
      const float reflectance = fresnel(cosine, ratio, beyond);
      const float passed = unblocked(refracted(out, half, ratio, cosine, beyond), -1);
      albedo[inside] += ((reflectance * mirrored) + ((1 - reflectance) * passed)) / lattice_points;
    }
  }
  return albedo;
}

}  // namespace

const std::vector<Albedo>& albedo_table() {
  static const std::vector<Albedo> table = [] {
    std::vector<Albedo> made;
    for (int row = 0; row < albedo_steps; ++row) {
      for (int column = 0; column < albedo_steps; ++column)
        made.push_back(mirror_albedo(facets_of_row(row), direction_of_column(column)));
    }
    return made;
  }();
  return table;
}

std::uint32_t GlassAlbedos::add(float ior, float least_roughness, float most_roughness) {
  // The albedo changes fastest near an index of 1, so the steps are even in the root of its logarithm.
  constexpr float steps = 256;
  const long step = std::lround(std::copysign(steps * root(std::abs(std::log(ior))), ior - 1));
  const float shared_ior = std::exp(static_cast<float>(step * std::abs(step)) / (steps * steps));
  const auto [place, added] = firsts_.try_emplace(step, entries_.size());
  if (added) entries_.resize(entries_.size() + (std::size_t{albedo_steps} * albedo_steps));
  const auto row_below = [](float roughness) {
    return static_cast<int>(least(roughness, 0.99999F) * (albedo_steps - 1));
  };
  for (int row = row_below(least_roughness); row <= row_below(most_roughness) + 1; ++row) {
    Albedo* const cells = &entries_[place->second + (row * albedo_steps)];
    if (cells[0][0] > 0) continue;
    for (int column = 0; column < albedo_steps; ++column)
      cells[column] = glass_albedo(facets_of_row(row), direction_of_column(column), shared_ior);
  }
  return place->second;
}

}  // namespace gridstride::tracing
