#include "render/tables.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "render/scatter.hpp"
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

/// Integrates a rough mirror's directional albedo with a Fibonacci lattice of sampled reflections.
Albedo rough_albedo(float roughness, float cosine) {
  constexpr int count = 610;
  const Facets facets(roughness);
  const Vec out{root(1 - (cosine * cosine)), 0, cosine};
  Albedo albedo{};
  for (int k = 0; k < count; ++k) {
    const Vec in = facets.sample(out, (static_cast<float>(k * 377 % count) + 0.5F) / count,
                                 (static_cast<float>(k) + 0.5F) / count);
    if (in.z <= 0) continue;
    const float share = facets.unblocked(out, in) / count;
    const float grazing = schlick_weight(dot(out, unit(out + in)));
    albedo = {albedo[0] + (share * (1 - grazing)), albedo[1] + (share * grazing)};
  }
  return albedo;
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

const std::vector<Albedo>& albedo_table() {
  static const std::vector<Albedo> table = [] {
    std::vector<Albedo> made;
    const auto share = [](int step) { return static_cast<float>(step) / (albedo_steps - 1); };
    for (int row = 0; row < albedo_steps; ++row) {
      for (int column = 0; column < albedo_steps; ++column)
        made.push_back(rough_albedo(share(row), most(share(column) * share(column), 1e-4F)));
    }
    return made;
  }();
  return table;
}

Tables::Tables(int threads, const Scene& scene, const Rebase& rebase)
    : geometry_(build_geometry(threads, scene, rebase)) {
  for (int byte = 0; byte < 256; ++byte) {
    const double value = byte / 255.0;
    from_srgb_.push_back(
        static_cast<float>(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4)));
  }
  std::vector<bool> used(scene.materials.size());
  for (const Instance& instance : scene.instances) used[instance.material] = true;
  for (const Sphere& sphere : scene.spheres) used[sphere.material] = true;
  for (std::size_t k = 0; k < used.size(); ++k) add_finish(scene, used[k] ? scene.materials[k] : Material{});
  add_sky(scene);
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
  finishes_.push_back({.color = vector_of(own.color),
                       .type = own.type,
                       .emission = vector_of(own.emission),
                       .roughness = own.roughness,
                       .metallic = own.metallic,
                       .ior = own.ior,
                       .opacity = own.opacity,
                       .cutoff = own.cutoff.value_or(-1),
                       .normal_scale = own.normal_scale,
                       .two_sided = own.two_sided || own.type == MaterialType::glass,
                       .thin = own.thin,
                       .color_map = map_of(scene, own.color_texture),
                       .emission_map = map_of(scene, own.emission_texture),
                       .roughness_map = map_of(scene, own.roughness_texture),
                       .opacity_map = map_of(scene, own.opacity_texture),
                       .normal_map = map_of(scene, own.normal_texture)});
  shape_.has_holes |= own.opacity < 1 || own.cutoff || own.opacity_texture || !finishes_.back().two_sided;
  if (albedos_.empty() &&
      (own.type == MaterialType::pbr || (own.type == MaterialType::metal && own.roughness > 0)))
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
      powers.push_back(glow(triangle.rows[0].tag) * area_of(triangle));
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
