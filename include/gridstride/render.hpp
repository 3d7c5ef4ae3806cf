/// A path tracer. Colours are linear, y is up, and docs/reference/render.md has the models and the limits.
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

/// An RGBA image, top row first, stored in only one of the two lists. Bytes that hold colours are sRGB.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> bytes{};
  std::vector<float> floats{};
};

enum class Wrap { repeat, clamp, mirror };

struct Texture {
  /// An index into Scene::images.
  int image = 0;
  std::array<Wrap, 2> wrap{};
  /// Whether to sample the nearest texel. Otherwise filtering is bilinear.
  bool nearest = false;
  /// The rows of an affine map of (u, v). The image's top left is (0, 0).
  std::array<float, 6> transform{1, 0, 0, 0, 1, 0};
};

/// `pbr` is glTF's metallic-roughness model.
enum class MaterialType { diffuse, metal, glass, pbr };

/// A surface's material. Each texture multiplies the value that it is named after.
struct Material {
  MaterialType type = MaterialType::diffuse;
  /// The colour, with channels from 0 to 1. For glass it is the fraction that each refraction transmits.
  Rgb color{0.8F, 0.8F, 0.8F};
  /// The roughness of any type but diffuse, from 0 to 1. Its square is GGX's alpha.
  float roughness = 0;
  float metallic = 0;
  float ior = 1.5F;
  /// The emitted radiance.
  Rgb emission{};
  /// The chance that a ray hits the surface. With a cutoff, a ray hits exactly where opacity ≥ cutoff.
  float opacity = 1;
  std::optional<float> cutoff{};
  /// If this is false, the camera sees through the surface's back, which neither scatters nor emits.
  bool two_sided = true;
  /// Whether glass is a thin sheet, which does not bend rays.
  bool thin = false;

  std::optional<Texture> color_texture{};
  std::optional<Texture> emission_texture{};
  /// The green channel scales `roughness`, and the blue channel scales `metallic`.
  std::optional<Texture> roughness_texture{};
  /// The alpha channel scales `opacity`.
  std::optional<Texture> opacity_texture{};
  /// A normal map, in which red points to the image's right and green to its top.
  std::optional<Texture> normal_texture{};
  float normal_scale = 1;
  /// If this is 1, only the surface's front emits. Its back still scatters.
  int lamp_sides = 2;
};

/// A triangle mesh with anticlockwise front faces. Each list after `triangles` is empty or per-vertex.
struct Mesh {
  std::vector<std::array<float, 3>> positions;
  std::vector<std::array<std::uint32_t, 3>> triangles;
  /// The shading normals. Where they are zero, the triangle is shaded flat.
  std::vector<std::array<float, 3>> normals{};
  std::vector<std::array<float, 2>> uvs{};
  /// The vertex colours, which multiply the material's colour.
  std::vector<Rgb> colors{};
};

/// A placement of a mesh in the scene. A mesh is visible only through its instances.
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
  /// The vertical field of view, in degrees.
  double fov = 40;
  /// The lens's diameter.
  double aperture = 0;
  /// The distance to the plane of focus, by default the distance to `at`.
  std::optional<double> focus{};
  /// If this is set, the camera is orthographic and its view has this height.
  std::optional<double> height{};
};

/// The environment light. Its radiance is linear in y between the two colours, times the image, if any.
struct Sky {
  Rgb bottom{};
  Rgb top{};
  /// The index in Scene::images of a latitude-longitude map, whose middle lies towards −z.
  std::optional<int> image{};
  /// The rotation about the y axis, in degrees.
  double rotation = 0;
};

/// A `directional` light casts sharp shadows. A `sun` is a disc in the sky, and casts soft ones.
enum class LightType { point, spot, directional, sun };

/// A light without a surface. Only a sun can be seen, by the camera or in a smooth mirror.
struct Light {
  LightType type = LightType::point;
  /// The irradiance of a surface that faces the light. For a point or a spot, it is that at a distance of 1.
  Rgb intensity{1, 1, 1};
  /// Where a point or a spot is.
  Point3 position{};
  /// The way that the light travels, for any type but a point.
  Point3 direction{0, -1, 0};
  /// A spot fades out between these angles from its direction, in degrees.
  double inner_angle = 0;
  double outer_angle = 45;
  /// A sun's angular diameter, in degrees.
  double diameter = 0.53;
  /// If this is set, a point or a spot fades smoothly to nothing at this distance.
  std::optional<double> range{};
};

struct Scene {
  std::vector<Image> images{};
  std::vector<Material> materials{};
  std::vector<Mesh> meshes{};
  std::vector<Instance> instances{};
  std::vector<Sphere> spheres{};
  /// If no camera is given, the renderer uses one that frames the whole scene.
  std::optional<Camera> camera{};
  Sky sky{};
  std::vector<Light> lights{};
};

/// Extra images of the first surface that each camera ray hits: its unit normal in the scene's axes, its
/// colour, and its distance. Each is zero where the ray hits nothing.
enum class RenderPass { normal, albedo, depth };

struct RenderOptions {
  int width = 800;
  int height = 600;
  /// The number of samples for each pixel.
  std::int64_t samples = 64;
  /// The most times that a path scatters. 1 gives direct light alone.
  int depth = 64;
  std::uint64_t seed = 1;
  /// The extra images to render. Each uses at most 64 of the samples.
  std::vector<RenderPass> passes{};
  /// A callback whose counts are in samples per pixel.
  ProgressCallback progress{};
};

struct RenderResult {
  /// The image, as [row, column, rgb] with the top row first. It does not depend on how the work was shared
  /// out. Under MPI only rank 0 has it.
  std::vector<float> radiance;
  /// The extra images, laid out like `radiance`, except that depth has one channel.
  std::map<RenderPass, std::vector<float>> passes;
  /// The samples taken per pixel. It is below the request if the progress callback ended the run.
  std::int64_t samples = 0;
  /// The mean standard error of a pixel's luminance, divided by the mean luminance. It needs two samples.
  std::optional<double> noise;
  /// The number of rays traced, counting camera rays, bounces and shadow rays.
  std::int64_t rays = 0;
  Camera camera;
  /// The total wall time, and the part of it spent before the first ray.
  double seconds = 0;
  double build_seconds = 0;
  /// Whether every ray from the camera missed the scene's shapes. Under MPI only rank 0 knows.
  bool sees_nothing = false;
};

RenderResult render(Context& context, const Scene& scene, const RenderOptions& options = {});

/// Adds a grey studio sky with one soft light, unless the scene's own lamps and lights are enough to light
/// it.
void add_default_sky(Scene& scene);

/// Returns the transform that applies `inner` and then `outer`.
Transform combined(const Transform& outer, const Transform& inner);
/// Returns the camera with its position and direction transformed. Its lens does not change.
Camera moved(Camera camera, const Transform& transform);

}  // namespace gridstride
