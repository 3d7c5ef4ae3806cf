#pragma once

#include "render/world.hpp"

namespace gridstride::tracing {

struct Texel {
  Vec rgb;
  float alpha;
};

/// Reduces a texture coordinate, however large, to the single period that wrapped() accepts.
GS_INLINE float reduced(float place, Wrap wrap) {
  const float period = wrap == Wrap::mirror ? 2 : 1;
  if (wrap != Wrap::clamp) place -= period * std::floor(place / period);
  return place > 0 ? least(place, period) : 0;
}

GS_INLINE int wrapped(int index, int size, Wrap wrap) {
  if (wrap == Wrap::repeat) return (index + size) % size;
  if (wrap == Wrap::mirror && index >= size) index = (2 * size) - 1 - index;
  if (index < 0) return 0;
  return index < size ? index : size - 1;
}

GS_INLINE Texel texel_at(const World& world, const Map& map, int column, int row, bool srgb) {
  const std::int64_t index = map.first + (std::int64_t{wrapped(row, map.height, map.wrap[1])} * map.width) +
                             wrapped(column, map.width, map.wrap[0]);
  if (map.floats) {
    const Four texel = world.texel_floats[index];
    return {{texel[0], texel[1], texel[2]}, texel[3]};
  }
  const std::array<std::uint8_t, 4> texel = world.texel_bytes[index];
  const auto linear = [&](int k) { return static_cast<float>(texel[k]) * (1.0F / 255); };
  return {srgb ? Vec{world.from_srgb[texel[0]], world.from_srgb[texel[1]], world.from_srgb[texel[2]]}
               : Vec{linear(0), linear(1), linear(2)},
          texel[3] == 255 ? 1 : linear(3)};
}

/// Samples a texture, or returns white if there is none. It is not inlined, so a kernel has one copy.
#ifdef __CUDACC__
__host__ __device__ __noinline__
#endif
    inline Texel look_up(const World& world, const Map& map, float u, float v, bool srgb) {
  if (map.width == 0) return {grey(1), 1};
  const auto& m = map.transform;
  const float x = reduced((m[0] * u) + (m[1] * v) + m[2], map.wrap[0]) * static_cast<float>(map.width);
  const float y = reduced((m[3] * u) + (m[4] * v) + m[5], map.wrap[1]) * static_cast<float>(map.height);
  if (map.nearest) return texel_at(world, map, static_cast<int>(x), static_cast<int>(y), srgb);
  const float left = std::floor(x - 0.5F);
  const float top = std::floor(y - 0.5F);
  const auto between = [](const Texel& a, const Texel& b, float share) {
    return Texel{mixed(a.rgb, b.rgb, share), a.alpha + ((b.alpha - a.alpha) * share)};
  };
  const auto across = [&](int row) {
    const auto column = static_cast<int>(left);
    return between(texel_at(world, map, column, row, srgb), texel_at(world, map, column + 1, row, srgb),
                   x - 0.5F - left);
  };
  return between(across(static_cast<int>(top)), across(static_cast<int>(top) + 1), y - 0.5F - top);
}

/// Returns a direction's place in a latitude-longitude map, which has −z in the middle and y at the top.
GS_INLINE std::array<float, 2> map_place(Vec direction) {
  return {0.5F + (std::atan2(direction.x, -direction.z) / (2 * pi)),
          std::atan2(root((direction.x * direction.x) + (direction.z * direction.z)), direction.y) / pi};
}

GS_INLINE Vec map_direction(float u, float v) {
  const float across = (u - 0.5F) * 2 * pi;
  return {std::sin(v * pi) * std::sin(across), std::cos(v * pi), -std::sin(v * pi) * std::cos(across)};
}

}  // namespace gridstride::tracing
