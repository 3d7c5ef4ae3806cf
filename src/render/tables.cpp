#include "render/tables.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "render/texture.hpp"

namespace gridstride::tracing {
namespace {

/// Appends an image's texels, and returns the index of the first.
template <class Texel, class Channel>
std::int64_t append_texels(std::vector<Texel>& texels, const std::vector<Channel>& channels) {
  const std::size_t first = texels.size();
  texels.resize(first + (channels.size() / 4));
  std::memcpy(static_cast<void*>(texels.data() + first), channels.data(), channels.size() * sizeof(Channel));
  return static_cast<std::int64_t>(first);
}

/// Returns 1 − cos θ.
double versine_of(double degrees) {
  return 2 * std::pow(std::sin(degrees * std::numbers::pi / 360), 2);
}

Punctual punctual_of(const Light& light, const Rebase& rebase) {
  Punctual made{};
  made.color = vector_of(light.intensity);
  if (light.type != LightType::point) made.axis = unit(vector_of(light.direction)).as<float>();
  if (is_distant(light)) {
    // A smaller disc would be lost in the rounding of its directions.
    if (light.type == LightType::sun && light.diameter >= 0.01)
      made.outer = static_cast<float>(versine_of(light.diameter / 2));
    return made;
  }
  // The intensity goes into a distance, since its product with the squared scale might not fit in f32.
  const double peak = largest(made.color);
  made.color = (made.color.as<double>() * (1 / peak)).as<float>();
  made.unit_distance = static_cast<float>(std::min(std::sqrt(peak) * rebase.scale, 1e20));
  made.position = rebase(vector_of(light.position));
  made.inverse_range =
      light.range ? static_cast<float>(std::min(1 / (*light.range * rebase.scale), 1e20)) : 0;
  // A point is a spot whose cone is wider than any angle.
  const bool is_spot = light.type == LightType::spot;
  const double outer = is_spot ? versine_of(light.outer_angle) : 4;
  made.outer = static_cast<float>(outer);
  made.sharpness =
      is_spot ? static_cast<float>(1 / std::max(outer - versine_of(light.inner_angle), 1e-15)) : 1;
  return made;
}

}  // namespace

std::vector<std::uint32_t> lottery_starts(const std::vector<double>& weights) {
  const double scale = 0x1p32 / std::reduce(weights.begin(), weights.end());
  std::vector<std::uint32_t> starts;
  starts.reserve(weights.size());
  double before = 0;
  for (const double weight : weights) {
    starts.push_back(static_cast<std::uint32_t>(std::min(before * scale, 0x1p32 - 1)));
    before += weight;
  }
  return starts;
}

Tables::Tables(int threads, const Scene& scene, const Rebase& rebase)
    : geometry_(build_geometry(threads, scene, rebase)) {
  for (int byte = 0; byte < 256; ++byte) from_srgb_.push_back(linear_of_srgb(byte / 255.0));
  std::vector<bool> used(scene.materials.size());
  for (const Instance& instance : scene.instances) used[instance.material] = true;
  for (const Sphere& sphere : scene.spheres) used[sphere.material] = true;
  for (std::size_t k = 0; k < used.size(); ++k) add_finish(scene, used[k] ? scene.materials[k] : Material{});
  add_sky(scene);
  add_lights(scene, rebase);
  weigh_lamps();
  shape_.origin = rebase.origin.as<float>();
  shape_.unit = static_cast<float>(1 / rebase.scale);
  shape_.plain = !shape_.has_holes && geometry_.placements.empty() && firsts_.empty() &&
                 std::ranges::all_of(scene.meshes, [](const Mesh& mesh) { return mesh.colors.empty(); });
}

Map Tables::map_of(const Scene& scene, const std::optional<Texture>& texture) {
  if (!texture) return {};
  const Image& image = scene.images[texture->image];
  const bool floats = image.bytes.empty();
  const auto [first, added] = firsts_.try_emplace(texture->image);
  if (added)
    first->second =
        floats ? append_texels(texel_floats_, image.floats) : append_texels(texel_bytes_, image.bytes);
  return {first->second,    image.width,   image.height,      floats,
          texture->nearest, texture->wrap, texture->transform};
}

void Tables::add_finish(const Scene& scene, const Material& own) {
  const bool is_glass = own.type == MaterialType::glass;
  // Facets cannot bend light between equal indices, so such a solid is smooth.
  const float roughness = is_glass && !own.thin && std::abs(own.ior - 1) < 1e-3F ? 0 : own.roughness;
  const bool is_rough_glass = is_glass && roughness > 0;
  const std::uint32_t glass_table =
      is_rough_glass && !own.thin
          ? glass_albedos_.add(own.ior, own.roughness_texture ? 0 : roughness, roughness)
          : 0;
  finishes_.push_back({.color = vector_of(own.color),
                       .type = own.type,
                       .emission = vector_of(own.emission),
                       .roughness = roughness,
                       .metallic = own.metallic,
                       .ior = own.ior,
                       .opacity = own.opacity,
                       .cutoff = own.cutoff.value_or(-1),
                       .normal_scale = own.normal_scale,
                       .two_sided = own.two_sided || is_glass,
                       .thin = own.thin,
                       .emits_behind = own.lamp_sides == 2,
                       .color_map = map_of(scene, own.color_texture),
                       .emission_map = map_of(scene, own.emission_texture),
                       .roughness_map = map_of(scene, own.roughness_texture),
                       .opacity_map = map_of(scene, own.opacity_texture),
                       .normal_map = map_of(scene, own.normal_texture),
                       .glass_table = glass_table});
  shape_.extended |= is_rough_glass || (own.lamp_sides == 1 && std::ranges::max(own.emission) > 0);
  shape_.has_holes |= own.opacity < 1 || own.cutoff || own.opacity_texture || !finishes_.back().two_sided;
  if (albedos_.empty() &&
      (own.type == MaterialType::pbr || (own.type == MaterialType::metal && roughness > 0) ||
       (is_rough_glass && own.thin)))
    albedos_ = albedo_table();
}

void Tables::add_sky(const Scene& scene) {
  const Sky& sky = scene.sky;
  Dome& dome = shape_.dome;
  dome = {vector_of(sky.bottom),
          vector_of(sky.top),
          {},
          static_cast<float>(std::remainder(sky.rotation, 360) / 360),
          {},
          0};
  if (!sky.image) return;
  dome.map = map_of(scene, Texture{*sky.image, {Wrap::repeat, Wrap::clamp}});
  const World world = on_host();
  std::vector<double> weights;
  for (int row = 0; row < dome.map.height; ++row) {
    const double sine = std::sin(std::numbers::pi * (row + 0.5) / dome.map.height);
    for (int column = 0; column < dome.map.width; ++column) {
      // A texel's weight is the mean of the bilinear map over it, so that a sun's rim is sampled too.
      double mean = 0;
      for (int k = 0; k < 9; ++k)
        mean += (k / 3 == 1 ? 6.0 : 1.0) * (k % 3 == 1 ? 6 : 1) *
                luminance(texel_at(world, dome.map, column + (k % 3) - 1, row + (k / 3) - 1, true).rgb);
      weights.push_back(mean * sine);
    }
  }
  if (std::ranges::max(weights) == 0 || largest(dome.bottom + dome.top) == 0) return;
  sky_starts_ = lottery_starts(weights);
  dome.lottery.count = sky_starts_.size();
  dome.chance = geometry_.lamps.empty() ? 1 : 0.5F;
}

void Tables::add_lights(const Scene& scene, const Rebase& rebase) {
  for (const bool distant : {true, false}) {
    for (const Light& light : scene.lights) {
      if (is_distant(light) == distant && std::ranges::max(light.intensity) > 0)
        lights_.push_back(punctual_of(light, rebase));
    }
    (distant ? shape_.distant_count : shape_.light_count) = lights_.size();
  }
  shape_.extended |= !lights_.empty();
}

/// Gives each emitter a sampling probability in proportion to its power.
void Tables::weigh_lamps() {
  const auto area_of = [](const Triangle& triangle) {
    const Exact first = triangle.corner(0).as<double>();
    return length(cross(triangle.corner(1).as<double>() - first, triangle.corner(2).as<double>() - first)) /
           2;
  };
  const auto glow = [&](std::uint32_t material) {
    return luminance(finishes_[material].emission.as<double>());
  };
  std::vector<double> powers;
  for (const Reference lamp : geometry_.lamps) {
    if (kind_of(lamp) == sphere_kind) {
      const Ball& ball = geometry_.balls[index_of(lamp)];
      powers.push_back(glow(ball.material) * 2 * pi * ball.radius * ball.radius);  // a triangle has two sides
    } else {
      const Triangle& triangle = geometry_.triangles[index_of(lamp)];
      const std::uint32_t material = triangle.rows[0].tag;
      powers.push_back(glow(material) * area_of(triangle) * (finishes_[material].emits_behind ? 1 : 0.5));
    }
  }
  if (powers.empty()) return;
  lamp_starts_ = lottery_starts(powers);
  shape_.lamp_lottery = {lamp_starts_.data(), static_cast<std::uint32_t>(powers.size())};
  for (std::uint32_t k = 0; k < powers.size(); ++k) {
    const float chance = (1 - shape_.dome.chance) * shape_.lamp_lottery.chance(k);
    const std::uint32_t index = index_of(geometry_.lamps[k]);
    if (kind_of(geometry_.lamps[k]) == sphere_kind) {
      geometry_.balls[index].chance = chance;
    } else {
      geometry_.triangles[index].density = static_cast<float>(chance / area_of(geometry_.triangles[index]));
    }
  }
}

}  // namespace gridstride::tracing
