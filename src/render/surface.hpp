#pragma once

#include "render/shapes.hpp"
#include "render/texture.hpp"

namespace gridstride::tracing {

template <bool full>
GS_INLINE const Finish& finish_at(const World& world, const Hit& hit) {
  if (full && hit.placement != nothing) return world.finishes[world.placements[hit.placement].material];
  return world.finishes[kind_of(hit.shape) == sphere_kind ? world.balls[index_of(hit.shape)].material
                                                          : world.triangles[index_of(hit.shape)].rows[0].tag];
}

GS_INLINE float opacity_of(const Finish& finish, float alpha) {
  if (finish.cutoff < 0) return finish.opacity * alpha;
  return finish.opacity * alpha >= finish.cutoff ? 1 : 0;
}

template <bool full>
struct Surface {
  const World& world;
  const Finish& finish;
  Vec point;
  /// The geometric normal, which points to the shape's front.
  Vec normal;
  /// How far along the normal a new ray must start, to clear the rounding error of `point`.
  float margin;
  /// The interpolated vertex normal, of any length, or zero if the mesh has none.
  Vec smooth{};
  Vec tint = grey(1);
  float u = 0;
  float v = 0;
  /// The tangents towards the right and the top of a texture. Only a normal map needs them.
  Vec right{};
  Vec top{};

  /// The hit point is projected onto the shape, so its error does not grow with the ray's length.
  GS_INLINE Surface(const World& world, const Ray& ray, const Hit& hit)
      : world(world), finish(finish_at<full>(world, hit)) {
    if (kind_of(hit.shape) == sphere_kind) {
      on_ball(world.balls[index_of(hit.shape)], ray, hit.distance);
    } else {
      on_triangle(ray, hit);
    }
  }

  [[nodiscard]] GS_INLINE Vec leaving(Vec direction) const {
    return along(point, normal, std::copysign(margin, dot(direction, normal)));
  }

  [[nodiscard]] GS_INLINE Texel mapped(const Map& map, bool srgb) const {
    return full && map.width > 0 ? look_up(world, map, u, v, srgb) : Texel{grey(1), 1};
  }
  [[nodiscard]] GS_INLINE float opacity() const {
    return full ? opacity_of(finish, mapped(finish.opacity_map, false).alpha) : 1;
  }
  [[nodiscard]] GS_INLINE Vec color() const {
    return full ? lower(finish.color * tint * mapped(finish.color_map, true).rgb, grey(1)) : finish.color;
  }
  /// Returns whether a ray in this direction hits the back of a one-sided surface.
  [[nodiscard]] GS_INLINE bool is_dead(Vec direction) const {
    return full && !finish.two_sided && dot(direction, normal) > 0;
  }
  /// Returns whether a ray in this direction hits the back of a lamp that shines from its front alone.
  [[nodiscard]] GS_INLINE bool is_dark(Vec direction) const {
    return !finish.emits_behind && dot(direction, normal) > 0;
  }
  [[nodiscard]] GS_INLINE Vec emission() const {
    return finish.emission * mapped(finish.emission_map, true).rgb;
  }

  /// Returns the shading normal, on the same side as `normal`.
  [[nodiscard]] GS_INLINE Vec shading_normal() const {
    Vec bent = unit_or(smooth, normal);
    if (dot(bent, normal) < 0) bent = -bent;
    if (!full || finish.normal_map.width == 0) return bent;
    const Vec slope = (mapped(finish.normal_map, false).rgb * 2) - grey(1);
    const Vec x = unit_or(along(right, bent, -dot(right, bent)), Vec{});
    const Vec y = cross(bent, x) * std::copysign(1.0F, dot(cross(bent, x), top));
    return unit_or(along(bent * slope.z, along(x * slope.x, y, slope.y), finish.normal_scale), bent);
  }

  /// Returns the normal to shade with when seen from `out`. `facing` is 1 from the front, and −1 from behind.
  [[nodiscard]] GS_INLINE Vec normal_towards(Vec out, float facing) const {
    const Vec bent = shading_normal() * facing;
    return dot(bent, out) <= 0 ? normal * facing : bent;
  }

 private:
  /// The relative error of eight roundings in f32.
  static constexpr float rounding = 0x1p-21F;
  /// The ratio of f64's rounding error to f32's, with some margin.
  static constexpr float fine = 0x1p-24F;

  GS_INLINE void on_ball(const Ball& ball, const Ray& ray, float distance) {
    normal = unit_or(along(ray.origin - ball.center, ray.direction, distance), -ray.direction);
    point = along(ball.center, normal, ball.radius);
    margin = rounding * (dot(sizes(normal), sizes(ball.center)) + (2 * ball.radius));
    if (ball.huge) {
      const Exact offset = along(ray.origin.as<double>() - ball.center.as<double>(),
                                 ray.direction.as<double>(), double{distance});
      point = along(ball.center.as<double>(), offset, (double{ball.radius} + ball.rest) / length(offset))
                  .as<float>();
      margin = rounding * (dot(sizes(normal), sizes(point)) + (fine * ball.radius));
    }
    if constexpr (full) {
      const auto place = map_place({-normal.x, normal.y, -normal.z});  // the middle of a map faces z
      u = 1 - place[0];
      v = place[1];
      right = {normal.z, 0, -normal.x};
      top = {0, 1, 0};
    }
  }

  GS_INLINE void on_triangle(const Ray& ray, const Hit& hit) {
    const Triangle triangle = world.triangles[index_of(hit.shape)];
    // The point is kept just inside the edges, or rounding could put it behind an adjoining wall.
    Vec weights = upper({1 - hit.u - hit.v, hit.u, hit.v}, grey(0x1p-20F));
    weights = weights * over(weights.x + weights.y + weights.z);
    const Matrix<float> corners{triangle.corner(0), triangle.corner(1), triangle.corner(2)};
    point = along(along(corners.x, corners.y - corners.x, weights.y), corners.z - corners.x, weights.z);
    normal = triangle.normal;
    Vec size = upper(sizes(corners.x), upper(sizes(corners.y), sizes(corners.z)));
    const auto given = static_cast<Given>(triangle.rows[1].tag);
    if (given != Given::none) interpolate(world.corners[index_of(hit.shape)], weights, corners);
    if (full && hit.placement != nothing) {
      const auto& [inverse, shift, forward, root, material] = world.placements[hit.placement];
      point = forward(point) + shift;
      size = (Matrix<float>{sizes(forward.x), sizes(forward.y), sizes(forward.z)}(size) + sizes(shift)) * 2;
      normal = unit(inverse.transposed(normal) * over(largest(sizes(inverse.transposed(normal)))));
      smooth = inverse.transposed(smooth);
      right = forward(right);
      top = forward(top);
    } else if (hit.distance > 0 && largest(size) > 256 * (largest(sizes(ray.origin)) + hit.distance)) {
      // On a vast floor the corners' rounding error would swamp small objects, so the point is found in f64.
      const auto distance = triangle.distance(ray.origin, ray.direction);
      point = along(ray.origin.as<double>(), ray.direction.as<double>(),
                    distance < 2 * hit.distance ? distance : hit.distance)
                  .as<float>();
      size = along(sizes(point), size + sizes(ray.origin), fine);
    }
    margin = rounding * dot(sizes(normal), size);
    if (full && given != Given::with_uvs) project();
  }

  GS_INLINE void interpolate(const std::array<std::uint32_t, 3>& indices, Vec weights,
                             const Matrix<float>& corners) {
    const Vertex a = world.vertices[indices[0]];
    const Vertex b = world.vertices[indices[1]];
    const Vertex c = world.vertices[indices[2]];
    smooth = Matrix<float>{a.normal, b.normal, c.normal}.transposed(weights);
    if constexpr (full) {
      tint = Matrix<float>{a.color, b.color, c.color}.transposed(weights);
      u = dot({a.u, b.u, c.u}, weights);
      v = dot({a.v, b.v, c.v}, weights);
      if (finish.normal_map.width == 0) return;
      const float area = ((b.u - a.u) * (c.v - a.v)) - ((c.u - a.u) * (b.v - a.v));
      const Vec first = (corners.y - corners.x) * std::copysign(1.0F, area);
      const Vec second = (corners.z - corners.x) * std::copysign(1.0F, area);
      right = (first * (c.v - a.v)) - (second * (b.v - a.v));
      top = (first * (c.u - a.u)) - (second * (b.u - a.u));
    }
  }

  /// Gives a mesh without texture coordinates a planar projection, along the axis that it faces most.
  GS_INLINE void project() {
    const Vec size = sizes(normal);
    right = size.x > most(size.y, size.z) ? Vec{0, 0, -1} : Vec{1, 0, 0};
    top = size.y >= most(size.x, size.z) ? Vec{0, 0, -1} : Vec{0, 1, 0};
    const Vec place = along(world.origin, point, world.unit);
    u = dot(place, right);
    v = -dot(place, top);
  }
};

}  // namespace gridstride::tracing
