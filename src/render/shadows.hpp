/// Shadow rays towards punctual lights. No path can find a point by chance, so these rays must themselves
/// pass through windows and bulbs: smooth, thin glass, which does not bend them.
#pragma once

#include "render/scatter.hpp"
#include "render/traverse.hpp"

namespace gridstride::tracing {

/// Returns the ray that leaves the surface at `hit` in a direction, on whichever side that is.
template <bool full>
GS_INLINE Ray ray_leaving(const Surface<full>& surface, const Hit& hit, Vec direction) {
  const bool inward = kind_of(hit.shape) == sphere_kind && dot(direction, surface.normal) < 0;
  return {surface.leaving(direction), direction, inward ? nothing : hit.shape, hit.placement};
}

GS_INLINE bool is_clear_sheet(const Finish& finish) {
  return finish.type == MaterialType::glass && finish.thin && finish.roughness == 0;
}

/// Returns the fraction of light that gets along a ray from `reach` away. `word` decides about holes.
template <bool full>
GS_INLINE Vec transmittance(const World& world, Ray ray, float reach, std::uint32_t word) {
  constexpr int max_sheets = 256;
  const Hit any = trace<full, true>(world, ray, {word}, reach);
  if (any.shape == nothing) return grey(1);
  if (!is_clear_sheet(finish_at<full>(world, any))) return {};
  Vec passed = grey(1);
  GS_NO_UNROLL
  for (int sheets = 0; sheets < max_sheets; ++sheets) {
    const Hit hit = trace<full>(world, ray, {word}, most(reach, 0.0F));
    if (hit.shape == nothing) return passed;
    const Surface<full> surface(world, ray, hit);
    if (!is_clear_sheet(surface.finish)) break;
    const float facing = std::copysign(1.0F, -dot(ray.direction, surface.normal));
    const float cosine = -dot(ray.direction, surface.normal_towards(-ray.direction, facing));
    float beyond = 0;
    passed = passed * surface.color() *
             (1 - glass_reflectance(least(cosine, 1.0F), surface.finish.ior, true, beyond));
    reach -= hit.distance;
    ray = ray_leaving(surface, hit, ray.direction);
  }
  return {};
}

}  // namespace gridstride::tracing
