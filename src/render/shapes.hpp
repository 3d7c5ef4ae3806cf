/// Intersection tests of a ray with boxes, a triangle and a sphere.
#pragma once

#if !defined(__CUDA_ARCH__) && defined(__aarch64__)
#include <arm_neon.h>
#elif !defined(__CUDA_ARCH__)
#include <emmintrin.h>
#endif

#include <bit>

#include "render/world.hpp"

namespace gridstride::tracing {

inline constexpr float far_away = 1e30F;

struct Ray {
  Vec origin;
  /// The direction has unit length.
  Vec direction;
  /// The shape that the ray leaves and must not hit again, and that shape's instance.
  Reference left = nothing;
  Reference left_placement = nothing;
};

struct Hit {
  float distance = far_away;
  Reference shape = nothing;
  Reference placement = nothing;
  /// The barycentric weights of a triangle's second and third corners.
  float u = 0;
  float v = 0;
};

/// Sort keys for a node's boxes: the bits of the distance with the slot in the lowest two, or `nothing`.
using Keys = std::array<std::uint32_t, 4>;

/// A ray with the values precomputed for traversing one BVH.
class Probe {
 public:
  /// The box test's tolerance in ulps. With the padding, it makes a box contain every hit of its shape.
  static constexpr int slack = 16;

  GS_INLINE Probe(Vec origin, Vec direction) : origin_(origin), direction_(direction) {
    const Vec size = sizes(direction);
    const float floor = 1e-18F * largest(size);
    const auto inverse = [&](float part) { return over(std::copysign(most(std::abs(part), floor), part)); };
    inverse_ = {inverse(direction.x), inverse(direction.y), inverse(direction.z)};
    start_ = -(origin * inverse_);
    near_ = {inverse_.x < 0 ? 1U : 0U, inverse_.y < 0 ? 3U : 2U, inverse_.z < 0 ? 5U : 4U};
    const auto z = static_cast<unsigned>((int{size.y > size.x} & int{size.y >= size.z}) +
                                         (2 * int{size.z > most(size.x, size.y)}));
    axes_ = {(z + 1) % 3, (z + 2) % 3, z};
    turned_ = {origin[axes_[0]], origin[axes_[1]], origin[z]};
    shear_ = {-direction[axes_[0]] * inverse_[z], -direction[axes_[1]] * inverse_[z], inverse_[z]};
  }

  /// Tests a node's four boxes. Returns 0 if none is hit before `reach`; on a CPU the result has a bit for
  /// each hit. A GPU compares distances as integers, which Hopper does three at a time.
  GS_INLINE unsigned meets(const Node& node, float reach, Keys& keys) const {
#ifdef __CUDA_ARCH__
    const auto crossing = [&](int axis, unsigned side) {
      const float4 planes = __ldg(reinterpret_cast<const float4*>(&node.planes[near_[axis] ^ side]));
      const auto at = [&](float plane) { return __float_as_int(fmaf(plane, inverse_[axis], start_[axis])); };
      return std::array{at(planes.x), at(planes.y), at(planes.z), at(planes.w)};
    };
    const std::array in{crossing(0, 0), crossing(1, 0), crossing(2, 0)};
    const std::array out{crossing(0, 1), crossing(1, 1), crossing(2, 1)};
    GS_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int enters = __vimax3_s32_relu(in[0][k], in[1][k], in[2][k]);
      const int leaves =
          __viaddmin_s32(__vimin3_s32(out[0][k], out[1][k], out[2][k]), slack, __float_as_int(reach) + slack);
      keys[k] = enters <= leaves ? (enters & ~3) | k : nothing;
    }
    return (keys[0] & keys[1] & keys[2] & keys[3]) + 1;
#elif defined(__aarch64__)
    const auto crossing = [&](int axis, unsigned side) {
      const float32x4_t planes = vld1q_f32(node.planes[near_[axis] ^ side].data());
      return vfmaq_n_f32(vdupq_n_f32(start_[axis]), planes, inverse_[axis]);
    };
    const float32x4_t enters =
        vmaxnmq_f32(vmaxnmq_f32(crossing(0, 0), crossing(1, 0)), vmaxnmq_f32(crossing(2, 0), vdupq_n_f32(0)));
    const float32x4_t leaves = vminnmq_f32(vminnmq_f32(crossing(0, 1), crossing(1, 1)),
                                           vminnmq_f32(crossing(2, 1), vdupq_n_f32(reach)));
    const uint32x4_t missed = vcgtq_f32(enters, vmulq_n_f32(leaves, 1 + (slack * 0x1p-24F)));
    constexpr Keys slots{0, 1, 2, 3};
    constexpr Keys slot_bits{1, 2, 4, 8};
    const uint32x4_t hits = vbslq_u32(vdupq_n_u32(3), vld1q_u32(slots.data()), vreinterpretq_u32_f32(enters));
    vst1q_u32(keys.data(), vorrq_u32(hits, missed));
    return vaddvq_u32(vbicq_u32(vld1q_u32(slot_bits.data()), missed));
#else
    const auto crossing = [&](int axis, unsigned side) {
      return (_mm_load_ps(node.planes[near_[axis] ^ side].data()) * inverse_[axis]) + start_[axis];
    };
    const __m128 enters =
        _mm_max_ps(_mm_max_ps(crossing(0, 0), crossing(1, 0)), _mm_max_ps(crossing(2, 0), _mm_setzero_ps()));
    const __m128 leaves = _mm_min_ps(_mm_min_ps(crossing(0, 1), crossing(1, 1)),
                                     _mm_min_ps(crossing(2, 1), _mm_set1_ps(reach)));
    const __m128 missed = _mm_cmpgt_ps(enters, leaves * (1 + (slack * 0x1p-24F)));
    keys = std::bit_cast<Keys>((_mm_castps_si128(enters) & _mm_set1_epi32(~3)) | _mm_set_epi32(3, 2, 1, 0) |
                               _mm_castps_si128(missed));
    return _mm_movemask_ps(missed) ^ 15;
#endif
  }

  /// The watertight test of Woop, Benthin and Wald (2013). The corners are sheared so that the ray is the z
  /// axis. Two triangles then compute a shared edge from the same numbers, so no ray passes between them.
  GS_INLINE bool meets(const Triangle& triangle, Hit& hit) const {
    const auto row = [&](int k) {
      const Triangle::Row loaded = triangle.rows[axes_[k]];
      return Vec{loaded.corners[0], loaded.corners[1], loaded.corners[2]} - grey(turned_[k]);
    };
    const Vec z = row(2);
    const Vec x = along(row(0), z, shear_.x);
    const Vec y = along(row(1), z, shear_.y);
    Vec weights = cross(x, y);
    // Rounding can make an edge's function zero, but cannot change its sign.
    if (least(largest(weights), largest(-weights)) > 0) return false;
    if (largest(-sizes(weights)) == 0) {
      weights = cross(x.as<double>(), y.as<double>()).as<float>();
      if ((largest(weights) > 0) == (largest(-weights) > 0)) return false;
    }
    weights = weights * over(weights.x + weights.y + weights.z);
    float distance = dot(weights, z) * shear_.z;
    // Close to a triangle, f32 cannot tell which side the origin is on.
    if (std::abs(distance) < 0x1p-12F * largest(sizes(z)) * std::abs(shear_.z))
      distance = static_cast<float>(triangle.distance(origin_, direction_));
    const bool nearer = distance > 0 && distance < hit.distance;
    if (!nearer) return false;
    hit.distance = distance;
    hit.u = weights.y;
    hit.v = weights.z;
    return true;
  }

  GS_INLINE static bool meets(const Ray& ray, const Ball& ball, Hit& hit, bool far_side = false) {
    const float distance =
        ball.huge ? crossing(ray, ball.center.as<double>(), double{ball.radius} + ball.rest, far_side)
                  : crossing(ray, ball.center, ball.radius, far_side);
    const bool nearer = distance > 0 && distance < hit.distance;
    if (nearer) hit.distance = distance;
    return nearer;
  }

  [[nodiscard]] GS_INLINE Vec direction() const { return direction_; }

 private:
  /// Intersects a sphere as Haines, Günther and Akenine-Möller (2019) do, which suits small, distant ones.
  template <class Real>
  GS_INLINE static float crossing(const Ray& ray, Vector<Real> center, Real radius, bool far_side) {
    const Vector<Real> offset = ray.origin.as<Real>() - center;
    const Real middle = -dot(offset, ray.direction.as<Real>());
    const Vector<Real> closest = along(offset, ray.direction.as<Real>(), middle);
    const Real power = multiply_add(-radius, radius, dot(offset, offset));
    // In f64 that form would need a more exact unit direction, and the textbook form has digits to spare.
    const Real half_squared =
        sizeof(Real) == 4 ? multiply_add(radius, radius, -dot(closest, closest)) : (middle * middle) - power;
    if (half_squared <= 0) return 0;
    const Real larger = middle + std::copysign(root(half_squared), middle);
    const Real smaller = power * over(larger);
    return static_cast<float>(least(smaller, larger) > 0 && !far_side ? least(smaller, larger)
                                                                      : most(smaller, larger));
  }

  Vec origin_;
  Vec direction_;
  Vec inverse_;
  Vec start_;
  /// For each axis, the index of the node's plane that the ray reaches first.
  std::array<unsigned, 3> near_;
  /// A permutation of the axes, with the direction's largest component last.
  std::array<unsigned, 3> axes_;
  Vec turned_;
  Vec shear_;
};

}  // namespace gridstride::tracing
