/// Traces one sample of one pixel, a bounce at a time. Its random numbers depend only on the seed, the pixel,
/// the sample and the bounce.
#pragma once

#include "gridstride/device/detail/philox.hpp"
#include "render/punctual.hpp"
#include "render/rough_glass.hpp"
#include "render/shadows.hpp"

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

/// `full` may be false for a World that is `plain`, and `extended` for one that is not `extended`.
template <bool full, bool extended>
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
    sun_density_ = 0;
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
      if (const Vec sky = sky_radiance<full>(world, ray_.direction, density); !full || !shot.is_pass) {
        gather(sky, density);
        if (extended) radiance = radiance + (weight_ * sun_radiance(world, ray_.direction, sun_density_));
      }
      return false;
    }
    const Surface<full> surface(world, ray_, hit);
    if (full && shot.is_pass) {
      radiance = first_hit(shot, surface, hit);
      return false;
    }
    if (surface.is_dead(ray_.direction)) return false;
    if (largest(surface.finish.emission) > 0 && !(extended && surface.is_dark(ray_.direction)))
      gather(surface.emission(), lamp_density(world, ray_, hit, surface.normal));
    if (bounces_ == shot.depth) return false;

    const auto words = draw(shot, (3 * bounces_) + 1);
    LightSample light;
    LightSample punctual;
    const bool goes_on = scatter(shot, surface, words, light, punctual) && survives(uniform(words[3]));
    ray_ = ray_leaving(surface, hit, ray_.direction);
    if (largest(light.radiance) > 0) {
      ++rays;
      // Only on rough glass may the light lie on the other side from the new ray.
      const Ray shadow = extended && surface.finish.type == MaterialType::glass
                             ? ray_leaving(surface, hit, light.direction)
                             : Ray{ray_.origin, light.direction, ray_.left, ray_.left_placement};
      if (trace<full, true>(world, shadow, {holes[1], false, light.lamp}, light.distance).shape == nothing)
        radiance = radiance + light.radiance;
    }
    if (extended && largest(punctual.radiance) > 0) {
      ++rays;
      const Ray shadow = ray_leaving(surface, hit, punctual.direction);
      radiance =
          radiance + (punctual.radiance * transmittance<full>(world, shadow, punctual.distance, holes[2]));
    }
    ++bounces_;
    return goes_on;
  }

 private:
  /// The first blocks of random numbers for punctual lights and for rough glass. They lie beyond the three
  /// that each bounce has for all else.
  static constexpr int punctual_blocks = 1 << 20;
  static constexpr int glass_blocks = 2 << 20;

  [[nodiscard]] GS_INLINE std::array<std::uint32_t, 4> draw(const Shot& shot, int block) const {
    return random::philox(shot.key, random::Stream::render, index_, block);
  }

  /// Adds light that the path has hit, weighted against light sampling, which finds it with `density`.
  GS_INLINE void gather(Vec light, float density) {
    radiance = along(radiance, weight_ * light,
                     density_ > 0 && density > 0 ? power_heuristic(density_, density) : 1);
  }

  /// Returns the radiance that a light sample adds, weighted against the surface's own sampling.
  [[nodiscard]] GS_INLINE Vec added_by(const LightSample& light, const Response& response) const {
    return light.density > 1e-30F
               ? weight_ * response.value *
                     (power_heuristic(light.density, response.density) * over(light.density)) * light.radiance
               : Vec{};
  }

  [[nodiscard]] GS_INLINE Vec first_hit(const Shot& shot, const Surface<full>& surface,
                                        const Hit& hit) const {
    if (shot.pass == RenderPass::depth) return {hit.distance * shot.world.unit, 1, 0};
    if (shot.pass == RenderPass::albedo) return surface.color();
    return surface.shading_normal() * std::copysign(1.0F, -dot(ray_.direction, surface.normal));
  }

  /// Samples the next direction. `light` gets a sample of the lamps or the sky, and `punctual` one of the
  /// punctual lights, each with the radiance that it adds if unobstructed.
  GS_INLINE bool scatter(const Shot& shot, const Surface<full>& surface,
                         const std::array<std::uint32_t, 4>& words, LightSample& light,
                         LightSample& punctual) {
    const World& world = shot.world;
    const Finish& finish = surface.finish;
    const Vec out = -ray_.direction;
    const float facing = std::copysign(1.0F, dot(out, surface.normal));
    const Vec side = surface.normal * facing;
    const Vec normal = surface.normal_towards(out, facing);
    const Vec color = surface.color();
    const bool is_glass = finish.type == MaterialType::glass;
    const bool is_rough_glass = extended && is_glass && finish.roughness > 0;
    density_ = 0;
    if (is_glass && !is_rough_glass) {
      refract(finish, side, normal, facing > 0, color, uniform(words[0]));
      return true;
    }
    sun_density_ = 0;
    if (finish.type == MaterialType::metal && finish.roughness == 0) {
      weight_ = weight_ * mixed(color, grey(1), schlick_weight(dot(out, normal)));
      ray_.direction = unit(folded(reflected(out, normal), side));
      return true;
    }

    Scatterer opaque(out, side, normal, color);
    RoughGlass glass{opaque.frame, side};
    if (finish.type != MaterialType::diffuse) {
      const Vec scales = lower(surface.mapped(finish.roughness_map, false).rgb, grey(1));
      if (is_rough_glass) {
        roughen(glass, world, finish, finish.roughness * scales.y, facing > 0, color);
      } else {
        opaque.lobes.add_mirror(world.albedos, finish.roughness * scales.y,
                                finish.type == MaterialType::metal ? 1 : finish.metallic * scales.z,
                                finish.ior);
      }
    }
    const auto toward = [&](Vec in) GS_INLINE_LAMBDA {
      return is_rough_glass ? glass.toward(in) : opaque.toward(in);
    };
    if (world.lamp_lottery.count > 0 || (full && world.dome.chance > 0)) {
      light = sample_light<full, extended>(world, surface.leaving(side), draw(shot, (3 * bounces_) + 2));
      light.radiance = added_by(light, toward(light.direction));
    }
    if (extended && world.light_count > 0) {
      punctual =
          sample_punctual(world, surface.leaving(side), draw(shot, punctual_blocks + bounces_), toward);
      punctual.radiance = punctual.radiance * weight_;
    }
    const auto words_of_try = [&](int k) GS_INLINE_LAMBDA {
      return draw(shot, glass_blocks + (RoughGlass::max_tries * bounces_) + k);
    };
    const bool goes_on = is_rough_glass ? glass.sample(words_of_try, ray_.direction)
                                        : opaque.sample(uniform(words[0]), uniform(words[1]),
                                                        uniform(words[2]), ray_.direction);
    const Response response = toward(ray_.direction);
    if (!goes_on || response.density < 1e-30F) {
      ray_.direction = side;
      return false;
    }
    density_ = sun_density_ = response.density;
    weight_ = weight_ * response.value * over(response.density);
    if (is_rough_glass && !finish.thin && dot(ray_.direction, side) < 0)
      focusing_ = focusing_beyond(glass.lobes.ratio);
    return true;
  }

  /// Returns `focusing_` as it will be past a boundary. Radiance is greater in a denser medium, and surfaces
  /// that are not closed could make that compound for ever.
  [[nodiscard]] GS_INLINE float focusing_beyond(float ratio) const {
    return least(most(focusing_ * ratio * ratio, 1e-4F), 1e4F);
  }

  GS_INLINE void refract(const Finish& finish, Vec side, Vec normal, bool entering, Vec color, float pick) {
    const Vec out = -ray_.direction;
    const float ratio = index_ratio(finish, entering);
    const float cosine = least(dot(out, normal), 1.0F);
    float beyond = 0;
    if (pick < glass_reflectance(cosine, ratio, finish.thin, beyond)) {
      ray_.direction = unit(folded(reflected(out, normal), side));
      sun_density_ = 0;
      return;
    }
    weight_ = weight_ * color;
    if (finish.thin) return;
    ray_.direction = unit(folded(refracted(out, normal, ratio, cosine, beyond), -side));
    sun_density_ = 0;
    const float focusing = focusing_beyond(ratio);
    weight_ = weight_ * (focusing_ * over(focusing));
    focusing_ = focusing;
  }

  /// Gives rough glass its lobes, its compensation and its tint.
  GS_INLINE void roughen(RoughGlass& glass, const World& world, const Finish& finish, float roughness,
                         bool entering, Vec color) const {
    const Vec out = seen_from(glass.frame, -ray_.direction);
    glass.lobes = {out, Facets(roughness), index_ratio(finish, entering), finish.thin};
    // A thin sheet's two lobes add up to a white mirror's one.
    const Albedo albedo =
        albedo_of(finish.thin ? world.albedos : world.glass_albedos + finish.glass_table, roughness, out.z);
    const float solid = entering ? albedo[0] : albedo[1];
    glass.boost = over(finish.thin ? albedo[0] + albedo[1] : solid);
    glass.tint = finish.thin ? color : color * (focusing_ * over(focusing_beyond(glass.lobes.ratio)));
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
  /// The same for suns. It lasts through smooth, thin glass, since their shadow rays pass that too.
  float sun_density_;
  /// The factor by which refraction has divided the weight. Russian roulette leaves it out.
  float focusing_;
  int bounces_;
};

}  // namespace gridstride::tracing
