/// The BSDFs. Directions are of unit length and point away from the surface.
#pragma once

#include "render/world.hpp"

namespace gridstride::tracing {

/// Returns the Fresnel reflectance of a smooth boundary for unpolarised light, and sets `beyond` to the
/// cosine of the refracted ray. `ratio` is the far side's refractive index over the near side's.
GS_INLINE float fresnel(float cosine, float ratio, float& beyond) {
  const float squared = 1 - ((1 - (cosine * cosine)) * over(ratio * ratio));
  beyond = root(squared);
  if (squared <= 0) return 1;
  const float parallel = ((ratio * cosine) - beyond) * over((ratio * cosine) + beyond);
  const float perpendicular = (cosine - (ratio * beyond)) * over(cosine + (ratio * beyond));
  return ((parallel * parallel) + (perpendicular * perpendicular)) / 2;
}

/// Returns the `ratio` that fresnel() takes, for a ray that meets glass.
GS_INLINE float index_ratio(const Finish& finish, bool entering) {
  return entering || finish.thin ? finish.ior : over(finish.ior);
}

/// Does as fresnel(), but for a thin sheet it adds the bounces between the two faces.
GS_INLINE float glass_reflectance(float cosine, float ratio, bool thin, float& beyond) {
  const float once = fresnel(cosine, ratio, beyond);
  return thin ? 2 * once * over(1 + once) : once;
}

GS_INLINE float schlick_weight(float cosine) {
  const float rest = most(1 - cosine, 0.0F);
  return rest * rest * rest * rest * rest;
}

GS_INLINE Vec reflected(Vec direction, Vec normal) {
  return along(-direction, normal, 2 * dot(direction, normal));
}

/// Applies Snell's law. `cosine` is that of `direction`, and `beyond` is what fresnel() gave for it.
GS_INLINE Vec refracted(Vec direction, Vec normal, float ratio, float cosine, float beyond) {
  return along(-direction * over(ratio), normal, (cosine * over(ratio)) - beyond);
}

/// The GGX microfacet model (Trowbridge and Reitz, 1975) about z, with height-correlated Smith shadowing.
struct Facets {
  float alpha;

  /// Alpha has a floor, because a narrower lobe would be lost in the rounding of its directions.
  GS_INLINE explicit Facets(float roughness) : alpha(most(roughness * roughness, 2e-3F)) {}

  /// Samples the normals that are visible from `out`, by spherical caps (Dupuy and Benyoub, 2023).
  [[nodiscard]] GS_INLINE Vec visible_normal(Vec out, float u, float v) const {
    const Vec stretched = unit(Vec{out.x * alpha, out.y * alpha, out.z});
    const float z = (v * (1 + stretched.z)) - stretched.z;
    const Vec half = on_circle(u, root(1 - (z * z)), z) + stretched;
    return unit_or({half.x * alpha, half.y * alpha, half.z}, {0, 0, 1});
  }

  /// Samples a reflection.
  [[nodiscard]] GS_INLINE Vec sample(Vec out, float u, float v) const {
    return reflected(out, visible_normal(out, u, v));
  }

  /// Returns the density of sample(), by solid angle.
  [[nodiscard]] GS_INLINE float density(Vec out, Vec half) const {
    const float spread = (((half.x * half.x) + (half.y * half.y)) * over(alpha)) + (alpha * half.z * half.z);
    return over(2 * pi * spread * spread * (out.z + slant(out.z)));
  }

  /// Returns the fraction of a sampled reflection that no other facet blocks, G₂ / G₁.
  [[nodiscard]] GS_INLINE float unblocked(Vec out, Vec in) const {
    return in.z * (out.z + slant(out.z)) * over((in.z * slant(out.z)) + (out.z * slant(in.z)));
  }

 private:
  [[nodiscard]] GS_INLINE float slant(float cosine) const {
    return root((alpha * alpha) + ((1 - (alpha * alpha)) * cosine * cosine));
  }
};

GS_INLINE Albedo albedo_of(const Albedo* table, float roughness, float cosine) {
  const float x = least(root(cosine), 0.99999F) * (albedo_steps - 1);
  const float y = least(roughness, 0.99999F) * (albedo_steps - 1);
  const Albedo* cell = table + (static_cast<int>(y) * albedo_steps) + static_cast<int>(x);
  const auto across = [&](const Albedo* row) {
    return mixed(Vec{row[0][0], row[0][1], 0}, Vec{row[1][0], row[1][1], 0}, x - std::floor(x));
  };
  const Vec both = mixed(across(cell), across(cell + albedo_steps), y - std::floor(y));
  return {both.x, both.y};
}

struct Response {
  /// The BSDF times the cosine.
  Vec value{};
  /// The density with which sample() picks the direction.
  float density = 0;
};

/// A diffuse base under a rough mirror, about z, for one outgoing direction. A white one loses no energy: the
/// mirror is compensated for multiple scattering (Turquin, 2019), and the base gets what the mirror leaves.
class Lobes {
 public:
  GS_INLINE Lobes(Vec out, Vec color) : out_(out), diffuse_(color) {}

  GS_INLINE void add_mirror(const Albedo* table, float roughness, float metallic, float ior) {
    facets_ = Facets(roughness);
    const Albedo albedo = albedo_of(table, roughness, out_.z);
    const float blocked = over(albedo[0] + albedo[1]) - 1;
    const auto reflectance = [&](float head_on) {
      return ((head_on * albedo[0]) + albedo[1]) * (1 + (head_on * blocked));
    };
    const float contrast = (ior - 1) * over(ior + 1);
    head_on_ = mixed(grey(contrast * contrast), diffuse_, metallic);
    boost_ = along(grey(1), head_on_, blocked);
    diffuse_ = diffuse_ * ((1 - metallic) * most(1 - reflectance(contrast * contrast), 0.0F));
    const float mirror = reflectance(luminance(head_on_));
    mirror_chance_ = luminance(diffuse_) > 1e-20F
                         ? least(most(mirror * over(mirror + luminance(diffuse_)), 0.2F), 0.9F)
                         : 1;
  }

  [[nodiscard]] GS_INLINE Response toward(Vec in) const {
    if (in.z <= 0) return {};
    Response response{diffuse_ * (in.z / pi), (1 - mirror_chance_) * (in.z / pi)};
    if (mirror_chance_ == 0) return response;
    const Vec half = unit_or(out_ + in, {0, 0, 1});
    const float density = facets_.density(out_, half);
    const Vec reflectance = mixed(head_on_, grey(1), schlick_weight(dot(out_, half))) * boost_;
    return {along(response.value, reflectance, density * facets_.unblocked(out_, in)),
            response.density + (mirror_chance_ * density)};
  }

  /// Samples a direction. It may lie below the surface, and the path then ends.
  [[nodiscard]] GS_INLINE Vec sample(float pick, float u, float v) const {
    return pick < mirror_chance_ ? facets_.sample(out_, u, v) : on_circle(u, root(v), root(1 - v));
  }

 private:
  Vec out_;
  Vec diffuse_;
  Vec head_on_{};
  Vec boost_{};
  Facets facets_{1};
  float mirror_chance_ = 0;
};

/// A shading normal can send a ray into the shape. Mirroring it back out keeps its energy.
GS_INLINE Vec folded(Vec direction, Vec side) {
  return along(direction, side, -2 * least(dot(direction, side), 0.0F));
}

/// Returns the outgoing direction in a surface's frame, kept just above the horizon.
GS_INLINE Vec seen_from(const Matrix<float>& frame, Vec out) {
  return upper(frame(out), {-2, -2, 1e-4F});
}

/// Lobes in world space, about a shading normal. `side` is the geometric normal, facing the viewer.
struct Scatterer {
  Matrix<float> frame;
  Vec side;
  Lobes lobes;

  GS_INLINE Scatterer(Vec out, Vec side, Vec normal, Vec color)
      : frame(frame_about(normal)), side(side), lobes(seen_from(frame, out), color) {}

  [[nodiscard]] GS_INLINE Response toward(Vec in) const {
    if (dot(in, side) <= 0) return {};
    Response sum;
    // The direction that folded() mirrors onto this one contributes too.
    GS_NO_UNROLL
    for (int turn = 0; turn < 2; ++turn, in = -reflected(in, side)) {
      if (dot(in, frame.z) <= 0) break;
      const Response part = lobes.toward(frame(in));
      sum = {sum.value + part.value, sum.density + part.density};
    }
    return sum;
  }

  /// Samples the direction `in`. Returns false if the path ends.
  GS_INLINE bool sample(float pick, float u, float v, Vec& in) const {
    const Vec local = lobes.sample(pick, u, v);
    in = unit(folded(frame.transposed(local), side));
    return local.z > 0;
  }
};

}  // namespace gridstride::tracing
