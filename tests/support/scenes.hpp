#pragma once

#include <cmath>
#include <numbers>
#include <numeric>

#include "gridstride/render.hpp"

namespace gridstride::testing {

/// Level, and facing up, with v towards +z.
inline Mesh square(float side, float height = 0) {
  const float half = side / 2;
  return {.positions = {{-half, height, -half},
                        {-half, height, half},
                        {half, height, half},
                        {half, height, -half}},
          .triangles = {{0, 1, 2}, {0, 2, 3}},
          .uvs = {{0, 0}, {0, 1}, {1, 1}, {1, 0}}};
}

/// A closed unit ball, whose poles have triangles without area.
inline Mesh globe(std::uint32_t rings, bool smooth = false) {
  Mesh mesh;
  const std::uint32_t around = 2 * rings;
  for (std::uint32_t ring = 0; ring <= rings; ++ring) {
    const double down = std::numbers::pi * ring / rings;
    const double radius = ring % rings == 0 ? 0 : std::sin(down);
    for (std::uint32_t k = 0; k < around; ++k) {
      const double turn = std::numbers::pi * k / rings;
      mesh.positions.push_back({static_cast<float>(radius * std::sin(turn)),
                                static_cast<float>(std::cos(down)),
                                static_cast<float>(radius * std::cos(turn))});
      const std::uint32_t own = (ring * around) + k;
      const std::uint32_t next = (ring * around) + ((k + 1) % around);
      if (ring < rings)
        mesh.triangles.insert(mesh.triangles.end(),
                              {{own, own + around, next}, {next, own + around, next + around}});
    }
  }
  if (smooth) mesh.normals = mesh.positions;
  return mesh;
}

inline Transform placed(double scale, const Point3& at) {
  return {{{scale, 0, 0, at[0]}, {0, scale, 0, at[1]}, {0, 0, scale, at[2]}}};
}

inline double mean_of(const std::vector<float>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline constexpr Sky white_sky{{1, 1, 1}, {1, 1, 1}};
inline constexpr Material lamp{.color = {0, 0, 0}, .emission = {1, 1, 1}};

}  // namespace gridstride::testing
