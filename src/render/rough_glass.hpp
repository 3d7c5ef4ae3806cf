/// Rough glass: GGX microfacets that reflect and refract (Walter, Marschner, Li and Torrance, 2007).
///
/// Light that other facets block is given back, by dividing the BSDF by its albedo (Turquin, 2019). A blocked
/// sample is drawn again, which samples that BSDF exactly. Weighting it instead would compound over the many
/// bounces inside a solid, and leave bright specks.
#pragma once

#include "render/scatter.hpp"

namespace gridstride::tracing {

/// The lobes of a rough boundary about z, for one outgoing direction. A visible facet is sampled, and it
/// reflects or transmits in the proportion that Fresnel's equations give.
struct GlassLobes {
  Vec out{0, 0, 1};
  Facets facets{1};
  /// The far side's refractive index over the near side's.
  float ratio = 1;
  /// A thin sheet transmits the mirror image of its reflection, as glTF's transmission does.
  bool thin = false;

  /// Returns the density with which one try gives `in`. That is Walter's BSDF times the cosine, without the
  /// change of radiance with the refractive index.
  [[nodiscard]] GS_INLINE float density(Vec in) const {
    const bool reflects = in.z > 0;
    const bool refracts = !reflects && !thin;
    const Vec above{in.x, in.y, std::abs(in.z)};
    // By Snell's law, the facet that refracts `out` into `in` is normal to out + ratio · in.
    const Vec sum = refracts ? along(out, in, ratio) : out + above;
    const Vec half = unit_or(sum * std::copysign(1.0F, sum.z), {0, 0, 1});
    const float cosine = least(dot(out, half), 1.0F);
    if (cosine <= 0 || (refracts && dot(in, half) >= 0)) return 0;
    float beyond = 0;
    const float reflectance = glass_reflectance(cosine, ratio, thin, beyond);
    const float mirrored = facets.density(out, half) * facets.unblocked(out, above);
    if (!refracts) return mirrored * (reflects ? reflectance : 1 - reflectance);
    // The Jacobian of refraction replaces that of reflection, which is 1 / (4 cosine).
    const float jacobian = ratio * ratio * -dot(in, half) * over(most(dot(sum, sum), 1e-12F));
    return mirrored * (1 - reflectance) * 4 * cosine * jacobian;
  }

  /// Makes one try at the direction `in`. Returns false if another facet blocks it.
  GS_INLINE bool try_sample(const std::array<std::uint32_t, 4>& words, Vec& in) const {
    const Vec half = facets.visible_normal(out, uniform(words[0]), uniform(words[1]));
    const float cosine = least(dot(out, half), 1.0F);
    float beyond = 0;
    const bool reflects = uniform(words[2]) < glass_reflectance(cosine, ratio, thin, beyond);
    Vec above = reflected(out, half);
    if (!reflects && !thin) {
      above = refracted(out, half, ratio, cosine, beyond);
      above.z = -above.z;
    }
    in = {above.x, above.y, reflects ? above.z : -above.z};
    return above.z > 0 && uniform(words[3]) < facets.unblocked(out, above);
  }
};

/// Those lobes in world space, about a shading normal, as Scatterer has it for an opaque surface.
struct RoughGlass {
  /// At least a quarter of tries succeed, so this many hardly ever fail.
  static constexpr int max_tries = 32;

  Matrix<float> frame{};
  /// The geometric normal, facing the viewer.
  Vec side{};
  GlassLobes lobes{};
  /// One over the lobes' albedo, which is the chance that a try succeeds.
  float boost = 1;
  /// The factor on transmitted light.
  Vec tint{};

  [[nodiscard]] GS_INLINE Response toward(Vec in) const {
    const bool reflects = dot(in, side) > 0;
    float density = 0;
    // The direction that folded() mirrors onto this one contributes too.
    GS_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn, in = -reflected(in, side)) {
      if ((dot(in, frame.z) > 0) == reflects) density += boost * lobes.density(frame(in));
    }
    return {(reflects ? grey(1) : tint) * density, density};
  }

  /// Samples the direction `in`, with `draw(k)` as the random words of try k. Returns false if the path ends.
  template <class Draw>
  GS_INLINE bool sample(const Draw& draw, Vec& in) const {
    Vec local{};
    bool found = false;
    GS_NO_UNROLL
    for (int k = 0; k < max_tries; ++k) {
      found = lobes.try_sample(draw(k), local);
      if (found) break;
    }
    in = unit(folded(frame.transposed(local), side * std::copysign(1.0F, local.z)));
    return found;
  }
};

}  // namespace gridstride::tracing
