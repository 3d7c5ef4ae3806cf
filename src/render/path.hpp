/// Traces one sample of one pixel, a bounce at a time. Its random numbers depend only on the seed, the pixel,
/// the sample and the bounce.
#pragma once

#include "gridstride/device/detail/philox.hpp"
#include "render/lights.hpp"
#include "render/scatter.hpp"
#include "render/traverse.hpp"

namespace gridstride::tracing {

struct Lens {
  Vec origin;
  /// The vectors to the centre of the focal plane, and across one pixel of that plane.
  Vec forward;
  Vec right;
  Vec down;
  /// The radius of the lens, in units of a pixel's size on the focal plane.
  float radius;
  bool parallel;
};

struct Shot {
  World world;
  Lens lens;
  random::PhiloxKey key;
  int width;
  int height;
  int depth;
  /// If `is_pass` is set, a sample is the quantity `pass` at the first hit, instead of radiance. The depth
  /// pass has the coverage in its second channel.
  bool is_pass;
  RenderPass pass;
  /// A rank takes every row_step-th row, so that each gets a similar share of the costly regions.
  int first_row = 0;
  int row_step = 1;

  [[nodiscard]] int own_rows() const { return divide_up(height - first_row, row_step); }
};

/// Returns the weight of the strategy with density `own`, by the power heuristic (Veach and Guibas, 1995).
GS_INLINE float power_heuristic(float own, float other) {
  const float ratio = other * over(own);
  return over(1 + least(ratio * ratio, 1e30F));
}

template <bool full>
class Path {
 public:
  Vec radiance;
  unsigned rays = 0;

  /// Starts a camera ray. `pixel` is an index into this rank's rows only.
  GS_INLINE void start(const Shot& shot, std::uint32_t pixel, std::uint32_t sample) {
    const std::uint32_t own_row = pixel / shot.width;
    const std::uint32_t column = pixel - (own_row * shot.width);
    const std::uint32_t row = shot.first_row + (own_row * shot.row_step);
    index_ = (std::uint64_t{sample} << 32U) | ((row * shot.width) + column);
    const auto words = draw(shot, 0);
    const Lens& lens = shot.lens;
    const auto offset = [](std::uint32_t place, int size, std::uint32_t word) {
      return (static_cast<float>(place) - (0.5F * static_cast<float>(size))) + uniform(word);
    };
    const Vec aside = along(lens.right * offset(column, shot.width, words[0]), lens.down,
                            offset(row, shot.height, words[1]));
    const Vec disc = on_circle(uniform(words[2]), lens.radius * root(uniform(words[3])), 0);
    const Vec shift = along(lens.right * disc.x, lens.down, disc.y);
    ray_ = {lens.origin + shift + (lens.parallel ? aside : Vec{}),
            unit(lens.forward + (lens.parallel ? Vec{} : aside) - shift)};
    radiance = {};
    weight_ = grey(1);
    density_ = 0;
    focusing_ = 1;
    bounces_ = 0;
  }

  /// Returns whether the path goes on.
  GS_INLINE bool extend(const Shot& shot) {
    const World& world = shot.world;
    const auto holes =
        full && world.has_holes ? draw(shot, (3 * bounces_) + 3) : std::array<std::uint32_t, 4>{};
    const Hit hit = trace<full>(world, ray_, {holes[0], bounces_ == 0});
    ++rays;
    if (hit.shape == nothing) {
      float density = 0;
      if (const Vec sky = sky_radiance<full>(world, ray_.direction, density); !full || !shot.is_pass)
        gather(sky, density);
      return false;
    }
    const Surface<full> surface(world, ray_, hit);
    if (full && shot.is_pass) {
      radiance = first_hit(shot, surface, hit);
      return false;
    }
    if (surface.is_dead(ray_.direction)) return false;
    if (largest(surface.finish.emission) > 0)
      gather(surface.emission(), lamp_density(world, ray_, hit, surface.normal));
    if (bounces_ == shot.depth) return false;

    const auto words = draw(shot, (3 * bounces_) + 1);
    LightSample light;
    const bool goes_on = scatter(shot, surface, words, light) && survives(uniform(words[3]));
    const bool inward = kind_of(hit.shape) == sphere_kind && dot(ray_.direction, surface.normal) < 0;
    ray_ = {surface.leaving(ray_.direction), ray_.direction, inward ? nothing : hit.shape, hit.placement};
    if (largest(light.radiance) > 0) {  // the new origin is on the light's side
      ++rays;
      const Ray shadow{ray_.origin, light.direction, ray_.left, ray_.left_placement};
      if (trace<full, true>(world, shadow, {holes[1], false, light.lamp}, light.distance).shape == nothing)
        radiance = radiance + light.radiance;
    }
    ++bounces_;
    return goes_on;
  }

 private:
  [[nodiscard]] GS_INLINE std::array<std::uint32_t, 4> draw(const Shot& shot, int block) const {
    return random::philox(shot.key, random::Stream::render, index_, block);
  }

  /// Adds light that the path has hit, weighted against light sampling, which finds it with `density`.
  GS_INLINE void gather(Vec light, float density) {
    radiance = along(radiance, weight_ * light,
                     density_ > 0 && density > 0 ? power_heuristic(density_, density) : 1);
  }

  [[nodiscard]] GS_INLINE Vec first_hit(const Shot& shot, const Surface<full>& surface,
                                        const Hit& hit) const {
    if (shot.pass == RenderPass::depth) return {hit.distance * shot.world.unit, 1, 0};
    if (shot.pass == RenderPass::albedo) return surface.color();
    return surface.shading_normal() * std::copysign(1.0F, -dot(ray_.direction, surface.normal));
  }

  /// Samples the next direction. `light` gets a light sample, with the radiance it adds if unobstructed.
  GS_INLINE bool scatter(const Shot& shot, const Surface<full>& surface,
                         const std::array<std::uint32_t, 4>& words, LightSample& light) {
    const World& world = shot.world;
    const Finish& finish = surface.finish;
    const Vec out = -ray_.direction;
    const float facing = std::copysign(1.0F, dot(out, surface.normal));
    const Vec side = surface.normal * facing;
    Vec normal = surface.shading_normal() * facing;
    if (dot(normal, out) <= 0) normal = side;
    const Vec color = surface.color();
    density_ = 0;
    if (finish.type == MaterialType::glass) {
      refract(finish, side, normal, facing > 0, color, uniform(words[0]));
      return true;
    }
    if (finish.type == MaterialType::metal && finish.roughness == 0) {
      weight_ = weight_ * mixed(color, grey(1), schlick_weight(dot(out, normal)));
      ray_.direction = unit(folded(reflected(out, normal), side));
      return true;
    }

    Scatterer scatterer(out, side, normal, color);
    if (finish.type != MaterialType::diffuse) {
      const Vec scales = lower(surface.mapped(finish.roughness_map, false).rgb, grey(1));
      scatterer.lobes.add_mirror(world.albedos, finish.roughness * scales.y,
                                 finish.type == MaterialType::metal ? 1 : finish.metallic * scales.z,
                                 finish.ior);
    }
    if (world.lamp_lottery.count > 0 || (full && world.dome.chance > 0)) {
      light = sample_light<full>(world, surface.leaving(side), draw(shot, (3 * bounces_) + 2));
      const Response response = scatterer.toward(light.direction);
      light.radiance = light.density > 1e-30F
                           ? weight_ * response.value *
                                 (power_heuristic(light.density, response.density) * over(light.density)) *
                                 light.radiance
                           : Vec{};
    }
    const bool above =
        scatterer.sample(uniform(words[0]), uniform(words[1]), uniform(words[2]), ray_.direction);
    const Response response = scatterer.toward(ray_.direction);
    if (!above || response.density < 1e-30F) {
      ray_.direction = side;
      return false;
    }
    density_ = response.density;
    weight_ = weight_ * response.value * over(response.density);
    return true;
  }

  GS_INLINE void refract(const Finish& finish, Vec side, Vec normal, bool entering, Vec color, float pick) {
    const Vec out = -ray_.direction;
    const float ratio = entering || finish.thin ? finish.ior : over(finish.ior);
    const float cosine = least(dot(out, normal), 1.0F);
    float beyond = 0;
    float reflectance = fresnel(cosine, ratio, beyond);
    if (finish.thin)
      reflectance = 2 * reflectance * over(1 + reflectance);  // adds the bounces between its faces
    if (pick < reflectance) {
      ray_.direction = unit(folded(reflected(out, normal), side));
      return;
    }
    weight_ = weight_ * color;
    if (finish.thin) return;
    ray_.direction =
        unit(folded(along(ray_.direction * over(ratio), normal, (cosine * over(ratio)) - beyond), -side));
    // Radiance is greater in a denser medium. Surfaces that are not closed could make that compound for ever.
    const float focusing = least(most(focusing_ * ratio * ratio, 1e-4F), 1e4F);
    weight_ = weight_ * (focusing_ * over(focusing));
    focusing_ = focusing;
  }

  /// Plays Russian roulette from the third bounce on, and returns whether the path survives.
  GS_INLINE bool survives(float draw) {
    const float chance = least(largest(weight_) * focusing_, 1.0F);
    if (bounces_ < 2) return chance > 0;
    if (draw >= chance) return false;
    weight_ = weight_ * over(chance);
    return true;
  }

  std::uint64_t index_;
  Ray ray_;
  Vec weight_;
  /// The density with which the ray's direction was sampled, or 0 if light sampling could not find it.
  float density_;
  /// The factor by which refraction has divided the weight. Russian roulette leaves it out.
  float focusing_;
  int bounces_;
};

}  // namespace gridstride::tracing
