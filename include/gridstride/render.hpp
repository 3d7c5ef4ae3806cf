/// A path tracer. Colours are linear, y is up, and docs/render.md has the models and the limits.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

using Point3 = std::array<double, 3>;
using Rgb = std::array<float, 3>;
/// The rows of an affine map.
using Transform = std::array<std::array<double, 4>, 3>;
inline constexpr Transform identity_transform{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

/// RGBA, top row first, in just one of the two lists. Bytes are sRGB where they stand for a colour.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> bytes{};
  std::vector<float> floats{};
};

enum class Wrap { repeat, clamp, mirror };

struct Texture {
  /// In Scene::images.
  int image = 0;
  std::array<Wrap, 2> wrap{};
  /// Otherwise it is bilinear.
  bool nearest = false;
  /// The rows of an affine map of (u, v). The image's top left is (0, 0).
  std::array<float, 6> transform{1, 0, 0, 0, 1, 0};
};

/// `pbr` is glTF's metallic-roughness model.
enum class MaterialType { diffuse, metal, glass, pbr };

/// A texture multiplies the value that it is named after.
struct Material {
  MaterialType type = MaterialType::diffuse;
  /// From 0 to 1. Of glass, what each refraction lets through.
  Rgb color{0.8F, 0.8F, 0.8F};
  float roughness = 0;
  float metallic = 0;
  float ior = 1.5F;
  /// Radiance.
  Rgb emission{};
  /// The chance that a ray meets the surface. With a cutoff, it does just where this is at least that.
  float opacity = 1;
  std::optional<float> cutoff{};
  /// Otherwise the camera sees through its back, which neither scatters nor emits.
  bool two_sided = true;
  /// Glass that is a sheet, and does not bend rays.
  bool thin = false;

  std::optional<Texture> color_texture{};
  std::optional<Texture> emission_texture{};
  /// Its green is for roughness, and its blue for metallic.
  std::optional<Texture> roughness_texture{};
  /// Its alpha.
  std::optional<Texture> opacity_texture{};
  /// Red is to the image's right, and green to its top.
  std::optional<Texture> normal_texture{};
  float normal_scale = 1;
};

/// The front of a triangle is anticlockwise. Each list after `triangles` is empty, or one for each position.
struct Mesh {
  std::vector<std::array<float, 3>> positions;
  std::vector<std::array<std::uint32_t, 3>> triangles;
  /// Where they are zero, the triangle is flat.
  std::vector<std::array<float, 3>> normals{};
  std::vector<std::array<float, 2>> uvs{};
  /// They multiply the material's.
  std::vector<Rgb> colors{};
};

/// A mesh is seen only through these.
struct Instance {
  int mesh = 0;
  int material = 0;
  Transform transform = identity_transform;
};

struct Sphere {
  Point3 center{};
  double radius = 1;
  int material = 0;
};

struct Camera {
  Point3 from{0, 0, 1};
  Point3 at{};
  Point3 up{0, 1, 0};
  /// Vertical, in degrees.
  double fov = 40;
  /// The lens's diameter.
  double aperture = 0;
  /// The distance of the sharp plane, by default that of `at`.
  std::optional<double> focus{};
  /// If set, rays are parallel and the picture is this high.
  std::optional<double> height{};
};

/// Radiance from afar. It runs linearly in y between the two colours, and is multiplied by any image.
struct Sky {
  Rgb bottom{};
  Rgb top{};
  /// Of longitude and latitude, in Scene::images. Its middle is towards −z.
  std::optional<int> image{};
  /// About y, in degrees.
  double rotation = 0;
};

struct Scene {
  std::vector<Image> images{};
  std::vector<Material> materials{};
  std::vector<Mesh> meshes{};
  std::vector<Instance> instances{};
  std::vector<Sphere> spheres{};
  /// By default, one that frames everything.
  std::optional<Camera> camera{};
  Sky sky{};
};

/// What the camera's rays first meet: its unit normal in the scene's axes, its colour, and its distance.
/// Each is zero where they meet nothing.
enum class RenderPass { normal, albedo, depth };

struct RenderOptions {
  int width = 800;
  int height = 600;
  /// For each pixel.
  std::int64_t samples = 64;
  /// The most times that a path scatters. 1 gives direct light alone.
  int depth = 64;
  std::uint64_t seed = 1;
  /// Each takes at most 64 of the samples.
  std::vector<RenderPass> passes{};
  /// It counts the samples of one pixel.
  ProgressCallback progress{};
};

struct RenderResult {
  /// [row, column, rgb], top row first. It does not depend on how the work was shared out. Under MPI only
  /// rank 0 has it.
  std::vector<float> radiance;
  /// Likewise, but depth has one channel.
  std::map<RenderPass, std::vector<float>> passes;
  /// Fewer than were asked for if the progress callback ended the run.
  std::int64_t samples = 0;
  /// The mean standard error of a pixel's luminance, over the mean luminance. One sample gives none.
  std::optional<double> noise;
  /// From the camera, after bounces, and towards lights.
  std::int64_t rays = 0;
  Camera camera;
  /// Wall time in all, and the part of it before the first ray.
  double seconds = 0;
  double build_seconds = 0;
};

RenderResult render(Context& context, const Scene& scene, const RenderOptions& options = {});

/// A grey studio with one soft light, unless the scene's own lamps are enough to light it.
void add_default_sky(Scene& scene);

/// `outer` after `inner`.
Transform combined(const Transform& outer, const Transform& inner);
/// Its place and bearing change, and its lens does not.
Camera moved(Camera camera, const Transform& transform);

}  // namespace gridstride
