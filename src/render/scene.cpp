#include "render/scene.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "render/texture.hpp"

namespace gridstride {
namespace tracing {
namespace {

constexpr double max_length = 1e30;
constexpr float max_radiance = 1e15F;
/// A scene needs no sky if its own light gives a white surface about this luminance.
constexpr double dimmest = 0.04;
constexpr std::int64_t max_texels = std::int64_t{1} << 28U;

template <class Range>
bool all_within(const Range& values, double low, double high) {
  return std::ranges::all_of(values, [&](double value) { return value >= low && value <= high; });
}

constexpr auto all_lengths = [](const auto& values) { return all_within(values, -max_length, max_length); };

void require_index(std::string_view what, std::int64_t index, std::size_t count) {
  require(index >= 0 && std::cmp_less(index, count), "there is no {} {}: the scene has {}", what, index,
          count);
}

/// Returns the sum of luminance times area over all emitters.
double lamp_power(const Scene& scene) {
  const auto glow = [&](int material) {
    const Material& own = scene.materials[material];
    // An emission texture is most often dark with a few bright marks, so it counts as zero.
    return own.emission_texture ? 0 : luminance(vector_of(own.emission));
  };
  double power = 0;
  for (const Sphere& sphere : scene.spheres)
    power += glow(sphere.material) * 4 * pi * sphere.radius * sphere.radius;
  for (const auto& [index, material, transform] : scene.instances) {
    if (glow(material) == 0) continue;
    const Mesh& mesh = scene.meshes[index];
    for (const auto& [a, b, c] : mesh.triangles) {
      const auto edge = [&, first = a, map = linear_part(transform)](std::uint32_t to) {
        return map(position(mesh, to) - position(mesh, first));
      };
      power += glow(material) * length(cross(edge(b), edge(c))) / 2;
    }
  }
  return power;
}

/// Transforms a point if `weight` is 1, or a direction if it is 0.
Point3 transformed(const Transform& transform, const Point3& point, double weight) {
  const Exact image = along(linear_part(transform)(vector_of(point)), shift_of(transform), weight);
  return {image.x, image.y, image.z};
}

/// Returns the luminous irradiance from a light on a surface that faces it, if a spot is aimed there.
double irradiance_at(Exact point, const Light& light) {
  const double strength = luminance(vector_of(light.intensity));
  if (is_distant(light)) return strength;
  const double distance = std::max(length(point - vector_of(light.position)), 1e-100);
  return strength / (distance * distance) *
         std::max(1 - std::pow(distance / light.range.value_or(HUGE_VAL), 4), 0.0);
}

bool lights_itself(const Scene& scene, const Bounds<double>& box) {
  return !box.empty() && lamp_power(scene) > dimmest * box.area();
}

}  // namespace

void check_image(const Image& image) {
  const std::int64_t texels = std::int64_t{image.width} * image.height;
  require(image.width > 0 && texels > 0 && texels <= max_texels,
          "an image must have from 1 to 2^28 texels, not {} by {}", image.width, image.height);
  require(image.bytes.empty() != image.floats.empty() &&
              std::ssize(image.bytes) + std::ssize(image.floats) == 4 * texels,
          "an image needs four bytes or four floats for each texel");
  require(all_within(image.floats, 0, max_radiance), "an image's values must be from 0 to {:g}",
          max_radiance);
}

void check_mesh(const Mesh& mesh) {
  const std::size_t count = mesh.positions.size();
  for (const std::size_t given : {mesh.normals.size(), mesh.uvs.size(), mesh.colors.size()})
    require(given == 0 || given == count, "a mesh has {} positions, and {} normals, coordinates or colours",
            count, given);
  for (const auto& corners : mesh.triangles)
    require(std::ranges::max(corners) < count, "a triangle uses vertex {}, and its mesh has {}",
            std::ranges::max(corners), count);
  require(std::ranges::all_of(mesh.positions, all_lengths), "a vertex is not finite, or is beyond {:g}",
          max_length);
  require(std::ranges::all_of(mesh.normals, all_lengths) && std::ranges::all_of(mesh.uvs, all_lengths),
          "a normal or a texture coordinate is not finite");
  require(std::ranges::all_of(mesh.colors, [](const Rgb& color) { return all_within(color, 0, max_length); }),
          "a vertex colour is negative or not finite");
}

void check_material(const Material& material) {
  require(all_within(material.color, 0, 1), "color must be from 0 to 1, not [{}]",
          fmt::join(material.color, ", "));
  require(all_within(material.emission, 0, max_radiance), "emission must be from 0 to {:g}, not [{}]",
          max_radiance, fmt::join(material.emission, ", "));
  for (const auto& [name, value] : {std::pair{"roughness", material.roughness},
                                    {"metallic", material.metallic},
                                    {"opacity", material.opacity}})
    require(value >= 0 && value <= 1, "{} must be from 0 to 1, not {}", name, value);
  require(material.ior >= 0.1F && material.ior <= 10, "ior must be from 0.1 to 10, not {}", material.ior);
  require(material.cutoff.value_or(0) >= 0, "cutoff must be zero or more");
  require(std::abs(material.normal_scale) <= 1e6, "normal_scale must be within a million, not {}",
          material.normal_scale);
  require(material.lamp_sides == 1 || material.lamp_sides == 2, "lamp_sides must be 1 or 2, not {}",
          material.lamp_sides);
}

void check_light(const Light& light) {
  // A point's intensity goes with the square of the scene's unit, so it has more room than a radiance.
  const double brightest = is_distant(light) ? max_radiance : max_length;
  require(all_within(light.intensity, 0, brightest), "a light's intensity must be from 0 to {:g}, not [{}]",
          brightest, fmt::join(light.intensity, ", "));
  require(all_lengths(light.position) && all_lengths(light.direction),
          "a light's position or direction is not finite, or is beyond {:g}", max_length);
  require(light.type == LightType::point || length(vector_of(light.direction)) > 0,
          "a light's direction must not be zero");
  require(light.outer_angle > 0 && light.outer_angle <= 180,
          "a spot's outer_angle must be above 0 and at most 180 degrees, not {}", light.outer_angle);
  require(light.inner_angle >= 0 && light.inner_angle <= light.outer_angle,
          "a spot's inner_angle must be from 0 to its outer_angle of {} degrees, not {}", light.outer_angle,
          light.inner_angle);
  require(light.diameter >= 0 && light.diameter <= 180,
          "a sun's diameter must be from 0 to 180 degrees, not {}", light.diameter);
  require(light.range.value_or(1) > 0, "a light's range must be above zero, not {}", light.range.value_or(1));
}

void check_scene(const Scene& scene) {
  for (const Image& image : scene.images) check_image(image);
  for (const Mesh& mesh : scene.meshes) check_mesh(mesh);
  for (const Material& own : scene.materials) {
    check_material(own);
    for (const auto& texture : {own.color_texture, own.emission_texture, own.roughness_texture,
                                own.opacity_texture, own.normal_texture}) {
      if (!texture) continue;
      require_index("image", texture->image, scene.images.size());
      require(all_lengths(texture->transform), "a texture's transform is not finite");
    }
  }
  for (const Instance& instance : scene.instances) {
    require_index("mesh", instance.mesh, scene.meshes.size());
    require_index("material", instance.material, scene.materials.size());
    require(std::ranges::all_of(instance.transform, all_lengths),
            "a transform is not finite, or is beyond {:g}", max_length);
  }
  for (const Sphere& sphere : scene.spheres) {
    require_index("material", sphere.material, scene.materials.size());
    require(all_lengths(sphere.center), "a sphere's center is not finite, or is beyond {:g}", max_length);
    require(sphere.radius > 0 && sphere.radius <= max_length, "a sphere's radius must be above zero, not {}",
            sphere.radius);
  }
  for (const Light& light : scene.lights) check_light(light);
  const Sky& sky = scene.sky;
  require(all_within(sky.bottom, 0, max_radiance) && all_within(sky.top, 0, max_radiance),
          "the sky's colours must be from 0 to {:g}", max_radiance);
  require(std::isfinite(sky.rotation), "the sky's rotation is not finite");
  if (sky.image) require_index("image", *sky.image, scene.images.size());
}

void check_camera(const Camera& camera) {
  require(all_lengths(camera.from) && all_lengths(camera.at) && all_lengths(camera.up),
          "the camera is not finite, or is beyond {:g}", max_length);
  const Exact forward = vector_of(camera.at) - vector_of(camera.from);
  require(length(forward) > 0, "the camera's from and at are the same point");
  require(length(cross(unit(forward), unit(vector_of(camera.up)))) > 1e-9,
          "the camera looks along its up, [{}]; give another", fmt::join(camera.up, ", "));
  require(camera.fov >= 1e-6 && camera.fov < 180,
          "the camera's fov must be between 0 and 180 degrees, not {}", camera.fov);
  require(camera.aperture >= 0 && camera.aperture <= max_length,
          "the camera's aperture must be zero or more, not {}", camera.aperture);
  for (const auto& [name, value] : {std::pair{"focus", camera.focus}, {"height", camera.height}})
    require(value.value_or(1) > 0 && value.value_or(1) <= max_length,
            "the camera's {} must be above zero, not {}", name, value.value_or(1));
}

Bounds<double> bounds_of(const Mesh& mesh) {
  Bounds<double> box;
  for (const auto& corners : mesh.triangles) {
    for (const std::uint32_t vertex : corners) box.add(position(mesh, vertex));
  }
  return box;
}

Bounds<double> box_about(const std::vector<Exact>& points) {
  Bounds<double> box;
  for (const Exact& point : points) box.add(point);
  return box;
}

std::vector<Exact> outline(const Scene& scene) {
  std::vector<Bounds<double>> boxes;
  boxes.reserve(scene.meshes.size());
  for (const Mesh& mesh : scene.meshes) boxes.push_back(bounds_of(mesh));
  std::vector<Exact> points;
  for (const auto& [mesh, material, transform] : scene.instances) {
    const Matrix<double> map = linear_part(transform);
    if (length(map.x) + length(map.y) + length(map.z) == 0) continue;  // files hide parts by a zero scale
    for (unsigned k = 0; k < 8 && !boxes[mesh].empty(); ++k)
      points.push_back(map(boxes[mesh].corner(k)) + shift_of(transform));
  }
  for (const auto& [center, radius, material] : scene.spheres) {
    const Exact reach{radius, radius, radius};
    for (unsigned k = 0; k < 8; ++k)
      points.push_back(vector_of(center) + Bounds<double>{-reach, reach}.corner(k));
  }
  return points;
}

Light placed_light(Light light, const Transform& transform) {
  light.position = transformed(transform, light.position, 1);
  light.direction = transformed(transform, light.direction, 0);
  return light;
}

double punctual_brightness(const Scene& scene) {
  if (scene.lights.empty()) return 0;
  const std::vector<Exact> points = outline(scene);
  std::vector<double> levels;
  // The step is odd, so that it visits every corner of the boxes.
  for (std::size_t k = 0; k < points.size(); k += (points.size() / 256) | 1U) {
    double& sum = levels.emplace_back();
    for (const Light& light : scene.lights) sum += irradiance_at(points[k], light);
  }
  // The upper quartile passes over both the far corners of a ground and the parts of a light's own fitting.
  std::ranges::sort(levels);
  return levels.empty() ? 0 : levels[3 * levels.size() / 4] / pi;
}

Camera framing(const Scene& scene, double aspect) {
  const std::vector<Exact> points = outline(scene);
  const Bounds<double> box = box_about(points);
  Camera camera;
  if (box.empty() || length(box.high - box.low) == 0) return camera;
  // A lit room or a flat panel is viewed from the front, and anything else from a corner, along its length.
  const Exact size = box.high - box.low;
  const bool head_on = size.z < 0.05 * std::min(size.x, size.y) ||
                       (lights_itself(scene, box) && size.y > 0.05 * size.z && size.x > 0.05 * size.z);
  const Exact corner = size.z > 1.5 * size.x ? Exact{0.85, 0.4, 0.5} : Exact{0.5, 0.4, 0.85};
  const Exact back = head_on ? Exact{0, 0, 1} : unit(corner);
  const Exact right = unit(cross(vector_of(camera.up), back));
  const double slope = 0.95 * std::tan(camera.fov * std::numbers::pi / 360);
  double distance = 0;
  for (const Exact& point : points) {
    const Exact seen = Matrix<double>{right, cross(back, right), back}(point - box.middle());
    distance = std::max(distance, seen.z + (std::max(std::abs(seen.x) / aspect, std::abs(seen.y)) / slope));
  }
  const auto point = [](Exact p) { return Point3{p.x, p.y, p.z}; };
  camera.at = point(box.middle());
  camera.from = point(along(box.middle(), back, distance));
  return camera;
}

}  // namespace tracing

void add_default_sky(Scene& scene) {
  using namespace tracing;
  check_scene(scene);
  if (lights_itself(scene, box_about(outline(scene))) || punctual_brightness(scene) > dimmest) return;
  Image studio{128, 64};
  const Vec key = unit(Vec{-0.15F, 0.75F, 0.65F});  // above the automatic camera's left shoulder
  for (int texel = 0; texel < studio.width * studio.height; ++texel) {
    const int row = texel / studio.width;
    const Vec direction = map_direction((static_cast<float>(texel % studio.width) + 0.5F) / 128,
                                        (static_cast<float>(row) + 0.5F) / 64);
    const Vec backdrop = mixed(Vec{0.1F, 0.095F, 0.09F}, Vec{0.42F, 0.46F, 0.54F}, (direction.y + 1) / 2);
    const Vec color = along(backdrop, Vec{1, 0.96F, 0.9F}, 11 * std::exp(30 * (dot(direction, key) - 1)));
    studio.floats.insert(studio.floats.end(), {color.x, color.y, color.z, 1});
  }
  scene.sky = {{1, 1, 1}, {1, 1, 1}, static_cast<int>(scene.images.size())};
  scene.images.push_back(std::move(studio));
}

Transform combined(const Transform& outer, const Transform& inner) {
  Transform product{};
  for (int row = 0; row < 3; ++row) {
    product[row][3] = outer[row][3];
    for (int column = 0; column < 4; ++column) {
      for (int k = 0; k < 3; ++k) product[row][column] += outer[row][k] * inner[k][column];
    }
  }
  return product;
}

Camera moved(Camera camera, const Transform& transform) {
  camera.from = tracing::transformed(transform, camera.from, 1);
  camera.at = tracing::transformed(transform, camera.at, 1);
  camera.up = tracing::transformed(transform, camera.up, 0);
  return camera;
}

}  // namespace gridstride
