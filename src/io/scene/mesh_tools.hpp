/// What the readers of OBJ, PLY and STL share.
#pragma once

#include "io/scene/assets.hpp"
#include "render/scene.hpp"

namespace gridstride::io {

/// Triangulating a polygon takes time quadratic in its number of corners.
inline constexpr std::size_t max_polygon_corners = 4096;

/// Appends three corner indices for each triangle, with the polygon's winding. The polygon may be concave,
/// and need not be quite flat.
void triangulate(const std::vector<tracing::Exact>& corners, std::vector<std::size_t>& numbers);

/// Returns the point from which to measure a model's vertices, so that they keep their digits in f32.
tracing::Exact origin_for(const tracing::Bounds<double>& box);

/// Looks for a file in `folder`, also by its bare name, since exporters write their own machine's paths.
std::optional<std::filesystem::path> find_beside(const std::filesystem::path& folder, std::string name);

inline std::array<float, 3> narrowed(tracing::Exact value) {
  return {static_cast<float>(value.x), static_cast<float>(value.y), static_cast<float>(value.z)};
}

inline Transform translation(tracing::Exact shift) {
  return {{{1, 0, 0, shift.x}, {0, 1, 0, shift.y}, {0, 0, 1, shift.z}}};
}

/// Returns the material of a mesh that names none. It is white under vertex colours, which multiply it.
inline Material plain_material(const Mesh& mesh) {
  return mesh.colors.empty() ? Material{} : Material{.color = {1, 1, 1}};
}

}  // namespace gridstride::io
