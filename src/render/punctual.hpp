/// Sampling of the lights that have no surface: points, spots and suns. Each bounce takes one such sample
/// beside its sample of the lamps or the sky, so that a sun under a bright sky adds no noise.
#pragma once

#include "render/lights.hpp"
#include "render/scatter.hpp"

namespace gridstride::tracing {

/// A bounce weighs every distant light, and at most this many of the others.
inline constexpr std::uint32_t max_candidates = 32;

/// Returns 1 − cos θ for the angle between two unit vectors. Their chord keeps the digits of a small angle.
GS_INLINE float versine(Vec a, Vec b) {
  return dot(a - b, a - b) / 2;
}

/// Returns the density by solid angle of samples of a sun's disc.
GS_INLINE float disc_density(const Punctual& sun) {
  return over(2 * pi * sun.outer);
}

/// Returns the radiance of a sun's disc, which is its irradiance over its projected solid angle.
GS_INLINE Vec disc_radiance(const Punctual& sun) {
  return sun.color * over(pi * sun.outer * (2 - sun.outer));
}

/// The sample's radiance is already divided by its density, which is 0 unless the light has a disc.
GS_INLINE LightSample sample_distant(const Punctual& light, float u, float v) {
  if (light.outer == 0) return {-light.axis, far_away, light.color};
  const float drop = v * light.outer;
  return {frame_about(-light.axis).transposed(on_circle(u, root(drop * (2 - drop)), 1 - drop)), far_away,
          disc_radiance(light) * over(disc_density(light)), disc_density(light)};
}

/// The sample's radiance is the irradiance, with the fall-offs that glTF's KHR_lights_punctual recommends.
GS_INLINE LightSample sample_nearby(const Punctual& light, Vec from) {
  const Vec reach = light.position - from;
  const float distance = most(length(reach), 1e-15F);
  const Vec direction = reach * over(distance);
  const float cone =
      least(most((light.outer - versine(-direction, light.axis)) * light.sharpness, 0.0F), 1.0F);
  const float used = least(distance * light.inverse_range, 1.0F);
  const float amplitude = cone * least(light.unit_distance * over(distance), 1e10F);
  return {direction, distance * (1 - 0x1p-16F),
          light.color * (amplitude * amplitude * (1 - (used * used * used * used)))};
}

/// Picks a light in proportion to what it would add if nothing were in its way, by weighted reservoir
/// sampling (Chao, 1982). `toward` gives the surface's Response to a direction. The result's radiance is the
/// estimate for all the lights.
template <class Toward>
GS_INLINE LightSample sample_punctual(const World& world, Vec from, const std::array<std::uint32_t, 4>& words,
                                      const Toward& toward) {
  // Among many lights, the candidates are every stride-th one, from a random start.
  const std::uint32_t stride = 1 + ((world.light_count - world.distant_count) / (max_candidates + 1));
  const std::uint32_t start = words[0] % stride;
  std::uint32_t word = words[1];
  LightSample chosen;
  float total = 0;
  GS_NO_UNROLL
  for (std::uint32_t k = 0; k < world.light_count; k += k < world.distant_count ? 1 : stride) {
    const bool distant = k < world.distant_count;
    if (!distant && k + start >= world.light_count) break;
    LightSample sample = distant ? sample_distant(world.lights[k], uniform(words[2]), uniform(words[3]))
                                 : sample_nearby(world.lights[k + start], from);
    const Response response = toward(sample.direction);
    float share = distant ? 1 : static_cast<float>(stride);
    // The weights of multiple importance sampling need only sum to one, so they ignore the choice of light.
    if (sample.density > 0) share = power_heuristic(sample.density, response.density);
    sample.radiance = sample.radiance * response.value * share;
    const float weight = luminance(sample.radiance);
    total += weight;
    if (weight > 1e-30F && uniform(word) * total <= weight) chosen = sample;
    word = (word * 747'796'405U) + 2'891'336'453U;  // the congruential step of PCG (O'Neill, 2014)
  }
  if (largest(chosen.radiance) > 0)
    chosen.radiance = chosen.radiance * over(luminance(chosen.radiance)) * total;
  return chosen;
}

/// Returns the radiance of the suns that a ray meets, weighted against their own samples. `density` is that
/// of the ray's direction, or 0 if no sample of a sun could take its place.
GS_INLINE Vec sun_radiance(const World& world, Vec direction, float density) {
  Vec sum{};
  for (std::uint32_t k = 0; k < world.distant_count; ++k) {
    const Punctual& sun = world.lights[k];
    if (versine(-direction, sun.axis) < sun.outer)
      sum = along(sum, disc_radiance(sun), density > 0 ? power_heuristic(density, disc_density(sun)) : 1);
  }
  return sum;
}

}  // namespace gridstride::tracing
