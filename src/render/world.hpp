/// A scene as rays see it: flat tables in f32, about an origin near what the camera looks at.
#pragma once

#include <array>

#include "gridstride/render.hpp"
#include "render/vector.hpp"

namespace gridstride::tracing {

/// An index into one of the tables, with its Kind in the top two bits.
using Reference = std::uint32_t;
enum Kind : std::uint32_t { node_kind, triangle_kind, sphere_kind, instance_kind };
inline constexpr Reference nothing = ~0U;

GS_INLINE Reference reference(Kind kind, std::size_t index) {
  return (kind << 30U) | static_cast<Reference>(index);
}
GS_INLINE std::uint32_t kind_of(Reference reference) {
  return reference >> 30U;
}
GS_INLINE std::uint32_t index_of(Reference reference) {
  return reference & 0x3FFFFFFFU;
}

/// Four floats that one instruction can load.
struct alignas(16) Four : std::array<float, 4> {};

/// A BVH node: four boxes, each around a node or a single shape. An unused box has low above high.
struct alignas(128) Node {
  /// The boxes' bounding planes, as [axis][low, high].
  std::array<Four, 6> planes;
  alignas(16) std::array<Reference, 4> children;
};

inline constexpr int max_tree_depth = 20;

/// Whether a triangle has Vertex entries.
enum class Given : std::uint32_t { none, without_uvs, with_uvs };

struct alignas(64) Triangle {
  /// The corners are stored by axis, so that a ray permutes the axes by the order of its loads.
  struct alignas(16) Row {
    std::array<float, 3> corners;
    /// The first row's tag is the material, and the second's is a Given.
    std::uint32_t tag;
  };
  std::array<Row, 3> rows;
  Vec normal;
  /// The density by area with which light sampling picks a point on it.
  float density;

  /// Returns the distance along a ray to the triangle's plane, computed in f64.
  [[nodiscard]] GS_INLINE double distance(Vec origin, Vec direction) const {
    const Exact first = corner(0).as<double>();
    const Exact across = cross(corner(1).as<double>() - first, corner(2).as<double>() - first);
    return dot(first - origin.as<double>(), across) * over(dot(direction.as<double>(), across));
  }
  [[nodiscard]] GS_INLINE Vec corner(int k) const {
    return {rows[0].corners[k], rows[1].corners[k], rows[2].corners[k]};
  }
};

struct alignas(16) Vertex {
  Vec normal;
  float u;
  Vec color;
  float v;
};

struct alignas(32) Ball {
  Vec center;
  float radius;
  std::uint32_t material;
  /// The probability that light sampling picks this sphere.
  float chance;
  /// Whether the sphere dwarfs what the camera looks at, as a ground does. It is then traced in f64, with the
  /// radius `radius` + `rest`.
  bool huge;
  float rest;
};

/// An instance of a mesh that has a BVH of its own.
struct alignas(16) Placement {
  Matrix<float> inverse;
  Vec shift;
  Matrix<float> forward;
  Reference root;
  std::uint32_t material;
};

struct Map {
  /// The index of its first texel in `texel_bytes` or `texel_floats`. A width of 0 means there is no map.
  std::int64_t first;
  int width;
  int height;
  bool floats;
  bool nearest;
  std::array<Wrap, 2> wrap;
  std::array<float, 6> transform;
};

struct alignas(16) Finish {
  Vec color;
  MaterialType type;
  Vec emission;
  float roughness;
  float metallic;
  float ior;
  float opacity;
  /// The threshold of the alpha test, or a negative number for none.
  float cutoff;
  float normal_scale;
  bool two_sided;
  bool thin;
  bool emits_behind;
  Map color_map;
  Map emission_map;
  Map roughness_map;
  Map opacity_map;
  Map normal_map;
  /// For rough, solid glass, the start of its table in `glass_albedos`.
  std::uint32_t glass_table;
};

/// A discrete distribution, sampled by inverting its CDF. Item k takes the random words from starts[k] up to
/// the next start, so its probability is known exactly however small it is.
struct Lottery {
  const std::uint32_t* starts;
  std::uint32_t count;

  [[nodiscard]] GS_INLINE std::uint32_t pick(std::uint32_t word) const {
    std::uint32_t first = 0;
    for (std::uint32_t left = count; left > 1; left -= left / 2) {
      if (starts[first + (left / 2)] <= word) first += left / 2;
    }
    return first;
  }
  [[nodiscard]] GS_INLINE float chance(std::uint32_t item) const {
    return 0x1p-32F * (item + 1 < count ? static_cast<float>(starts[item + 1] - starts[item])
                                        : static_cast<float>(~starts[item]) + 1);
  }
};

struct Dome {
  Vec bottom;
  Vec top;
  Map map;
  /// The map's rotation, in whole turns.
  float rotation;
  /// The distribution for sampling the map's texels.
  Lottery lottery;
  /// The probability that light sampling picks the map instead of an emitter.
  float chance;
};

/// A light without a surface.
struct alignas(16) Punctual {
  /// The irradiance, which for a point or a spot is that at `unit_distance`.
  Vec color;
  float unit_distance;
  Vec position;
  float inverse_range;
  /// The unit vector along which the light travels.
  Vec axis;
  /// The value of 1 − cos θ at the edge of a spot's cone or of a sun's disc.
  float outer;
  /// One over the range of 1 − cos θ in which a spot fades.
  float sharpness;
};

/// An albedo table goes by roughness and √cosine. A rough mirror's has the reflectance for Schlick's two
/// terms.
inline constexpr int albedo_steps = 32;
using Albedo = std::array<float, 2>;

struct World {
  /// The BVH nodes, of which the first is the root.
  const Node* nodes;
  const Triangle* triangles;
  /// The indices into `vertices` of each triangle that has vertex data.
  const std::array<std::uint32_t, 3>* corners;
  const Vertex* vertices;
  const Ball* balls;
  const Placement* placements;
  const Finish* finishes;
  const std::array<std::uint8_t, 4>* texel_bytes;
  const Four* texel_floats;
  const float* from_srgb;
  const Albedo* albedos;
  const Reference* lamps;
  Lottery lamp_lottery;
  Dome dome;
  /// A point p here is origin + p · unit in the scene.
  Vec origin;
  float unit;
  /// Whether any surface lets rays through.
  bool has_holes;
  /// Whether there are no holes, instances, textures or vertex colours, so that a simpler kernel will do.
  bool plain;
  /// Whether there are punctual lights, rough glass or one-sided lamps. They have kernels of their own, so
  /// that other scenes do not pay for their registers.
  bool extended;
  const Albedo* glass_albedos;
  /// The punctual lights, with the distant ones first.
  const Punctual* lights;
  std::uint32_t light_count;
  std::uint32_t distant_count;
};

}  // namespace gridstride::tracing
