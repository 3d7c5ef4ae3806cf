/// Rough glass: GGX microfacets that reflect and refract (Walter, Marschner, Li and Torrance, 2007).
#pragma once

#include "render/scatter.hpp"

namespace gridstride::tracing {

/// The lobes of a rough boundary about z, for one outgoing direction. A visible facet is sampled, and it
/// reflects or transmits in the proportion that Fresnel's equations give. The values leave out the colour,
/// and the change of radiance with the refractive index.
struct GlassLobes {
  Vec out{0, 0, 1};
  Facets facets{1};
  /// The far side's refractive index over the near side's.
  float ratio = 1;
  /// A thin sheet transmits the mirror image of its reflection, as glTF's transmission does.
  bool thin = false;

  /// The value is the BSDF times the cosine, and is grey.
  [[nodiscard]] GS_INLINE Response toward(Vec in) const {
    const bool reflects = in.z > 0;
    const bool refracts = !reflects && !thin;
    const Vec above{in.x, in.y, std::abs(in.z)};
    // By Snell's law, the facet that refracts `out` into `in` is normal to out + ratio · in.
    const Vec sum = refracts ? along(out, in, ratio) : out + above;
    const Vec half = unit_or(sum * std::copysign(1.0F, sum.z), {0, 0, 1});
    const float cosine = least(dot(out, half), 1.0F);
    if (cosine <= 0 || (refracts && dot(in, half) >= 0)) return {};
    float beyond = 0;
    const float reflectance = glass_reflectance(cosine, ratio, thin, beyond);
    float density = facets.density(out, half) * (reflects ? reflectance : 1 - reflectance);
    // This replaces the Jacobian of reflection, 1 / (4 cosine), with that of refraction.
    if (refracts) density *= 4 * cosine * ratio * ratio * -dot(in, half) * over(most(dot(sum, sum), 1e-12F));
    return {grey(density * facets.unblocked(out, above)), density};
  }

  /// Samples the direction `in`. Returns false if it lies on the wrong side of the surface for its lobe.
  GS_INLINE bool sample(float pick, float u, float v, Vec& in) const {
    const Vec half = facets.visible_normal(out, u, v);
    const float cosine = least(dot(out, half), 1.0F);
    float beyond = 0;
    const bool reflects = pick < glass_reflectance(cosine, ratio, thin, beyond);
    if (!reflects && !thin) {
      in = refracted(out, half, ratio, cosine, beyond);
      return in.z < 0;
    }
    const Vec mirrored = reflected(out, half);
    in = {mirrored.x, mirrored.y, reflects ? mirrored.z : -mirrored.z};
    return mirrored.z > 0;
  }
};

/// Those lobes in world space, about a shading normal, as Scatterer has it for an opaque surface.
struct RoughGlass {
  Matrix<float> frame{};
  /// The geometric normal, facing the viewer.
  Vec side{};
  GlassLobes lobes{};
  /// The compensation for multiple scattering (Turquin, 2019), which is one over the lobes' albedo.
  float boost = 1;
  /// The factor on transmitted light.
  Vec tint{};

  [[nodiscard]] GS_INLINE Response toward(Vec in) const {
    const bool reflects = dot(in, side) > 0;
    Response sum;
    // The direction that folded() mirrors onto this one contributes too.
    GS_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn, in = -reflected(in, side)) {
      if ((dot(in, frame.z) > 0) != reflects) continue;
      const Response part = lobes.toward(frame(in));
      sum = {sum.value + part.value, sum.density + part.density};
    }
    return {sum.value * (reflects ? grey(boost) : tint * boost), sum.density};
  }

  /// Samples the direction `in`. Returns false if the path ends.
  GS_INLINE bool sample(float pick, float u, float v, Vec& in) const {
    Vec local{};
    const bool goes_on = lobes.sample(pick, u, v, local);
    in = unit(folded(frame.transposed(local), side * std::copysign(1.0F, local.z)));
    return goes_on;
  }
};

}  // namespace gridstride::tracing
