/// Light sampling: samples of the emitters and of the environment map, with their densities by solid angle. A
/// sky without a map is not sampled, since BSDF sampling does as well.
#pragma once

#include "render/surface.hpp"

namespace gridstride::tracing {

struct LightSample {
  Vec direction{};
  /// The length over which the shadow ray must be unobstructed.
  float distance = far_away;
  Vec radiance{};
  float density = 0;
  Reference lamp = nothing;
};

/// Returns the weight of the strategy with density `own`, by the power heuristic (Veach and Guibas, 1995).
GS_INLINE float power_heuristic(float own, float other) {
  const float ratio = other * over(own);
  return over(1 + least(ratio * ratio, 1e30F));
}

template <bool full>
GS_INLINE Vec sky_radiance(const World& world, Vec direction, float& density) {
  const Dome& dome = world.dome;
  const Vec color = mixed(dome.bottom, dome.top, least(most((direction.y + 1) / 2, 0.0F), 1.0F));
  density = 0;
  if (!full || dome.map.width == 0) return color;
  const auto place = map_place(direction);
  const float u = reduced(place[0] + dome.rotation, Wrap::repeat);
  const auto cell = [](float share, int size) {
    return wrapped(static_cast<int>(share * static_cast<float>(size)), size, Wrap::clamp);
  };
  if (dome.chance > 0) {
    const float chance =
        dome.lottery.chance((cell(place[1], dome.map.height) * dome.map.width) + cell(u, dome.map.width));
    const float sine = most(root((direction.x * direction.x) + (direction.z * direction.z)), 1e-10F);
    density = dome.chance * chance * static_cast<float>(dome.lottery.count) * over(2 * pi * pi * sine);
  }
  return color * look_up(world, dome.map, u, place[1], true).rgb;
}

GS_INLINE LightSample sample_sky(const World& world, std::uint32_t word, float u, float v) {
  const Dome& dome = world.dome;
  const auto texel = static_cast<int>(dome.lottery.pick(word));
  const int row = texel / dome.map.width;
  // Samples avoid the texel's very edges, so that rounding leaves the direction inside it.
  const auto place = [](int index, float share, int size) {
    return (static_cast<float>(index) + 0.001F + (0.998F * share)) / static_cast<float>(size);
  };
  LightSample sample{map_direction(place(texel % dome.map.width, u, dome.map.width) - dome.rotation,
                                   place(row, v, dome.map.height))};
  sample.radiance = sky_radiance<true>(world, sample.direction, sample.density);
  return sample;
}

/// Returns 1 − cos θ, where θ is the half-angle of the cone that a sphere subtends, or 0 from inside it.
GS_INLINE float cone_depth(const Ball& ball, Vec from) {
  const float sine_squared = ball.radius * ball.radius * over(dot(ball.center - from, ball.center - from));
  return sine_squared < 1 ? most(sine_squared * over(1 + root(1 - sine_squared)), 1e-30F) : 0;
}

/// Returns the density by solid angle with which light sampling would have picked the point that `ray` hit.
GS_INLINE float lamp_density(const World& world, const Ray& ray, const Hit& hit, Vec normal) {
  const float per_area =
      hit.distance * hit.distance * over(most(std::abs(dot(normal, ray.direction)), 1e-10F));
  if (kind_of(hit.shape) == triangle_kind) return world.triangles[index_of(hit.shape)].density * per_area;
  const Ball& ball = world.balls[index_of(hit.shape)];
  const float depth = cone_depth(ball, ray.origin);
  return ball.chance *
         (depth > 0 ? over(2 * pi * depth) : per_area * over(4 * pi * ball.radius * ball.radius));
}

/// Samples uniformly the cone that a sphere subtends or, from inside the sphere, its area.
GS_INLINE void aim_at_ball(const Ball& ball, float u, float v, Ray& ray, Hit& hit) {
  const Vec offset = ball.center - ray.origin;
  if (const float depth = cone_depth(ball, ray.origin); depth > 0) {
    const float drop = v * depth;
    const float sine_squared = drop * (2 - drop);
    ray.direction = frame_about(unit(offset)).transposed(on_circle(u, root(sine_squared), 1 - drop));
    hit.distance = (length(offset) * (1 - drop)) -
                   root((ball.radius * ball.radius) - (dot(offset, offset) * sine_squared));
  } else {
    const Vec reach = along(offset, on_circle(u, 2 * root(v * (1 - v)), 1 - (2 * v)), ball.radius);
    ray.direction = unit_or(reach, {0, 0, 1});
    hit.distance = length(reach);
  }
}

template <bool full, bool extended = true>
GS_INLINE LightSample sample_light(const World& world, Vec from, const std::array<std::uint32_t, 4>& words) {
  const float u = uniform(words[2]);
  const float v = uniform(words[3]);
  if (full && uniform(words[0]) < world.dome.chance) return sample_sky(world, words[1], u, v);
  Ray ray{from, {}};
  Hit hit{0, world.lamps[world.lamp_lottery.pick(words[1])], nothing, root(u) * v, root(u) * (1 - v)};
  const bool is_ball = kind_of(hit.shape) == sphere_kind;
  if (is_ball) aim_at_ball(world.balls[index_of(hit.shape)], u, v, ray, hit);
  const Surface<full> surface(world, ray, hit);
  if (!is_ball) {
    const Vec reach = surface.leaving(from - surface.point) - from;
    ray.direction = unit_or(reach, surface.normal);
    hit.distance = length(reach);
  }
  if (surface.is_dead(ray.direction) || (extended && surface.is_dark(ray.direction)) || hit.distance <= 0)
    return {};
  return {ray.direction, hit.distance * (1 - 0x1p-16F), surface.emission() * surface.opacity(),
          lamp_density(world, ray, hit, surface.normal), hit.shape};
}

}  // namespace gridstride::tracing
