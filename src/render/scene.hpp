/// Checks and measurements of a scene as its caller gives it, in f64.
#pragma once

#include "render/tree.hpp"

namespace gridstride::tracing {

void check_image(const Image& image);
void check_material(const Material& material);
void check_mesh(const Mesh& mesh);
void check_light(const Light& light);
void check_scene(const Scene& scene);
void check_camera(const Camera& camera);

inline Matrix<double> linear_part(const Transform& t) {
  return {{t[0][0], t[0][1], t[0][2]}, {t[1][0], t[1][1], t[1][2]}, {t[2][0], t[2][1], t[2][2]}};
}
inline Exact shift_of(const Transform& t) {
  return {t[0][3], t[1][3], t[2][3]};
}
inline Exact position(const Mesh& mesh, std::uint32_t vertex) {
  return vector_of(mesh.positions[vertex]).as<double>();
}

/// Decodes an sRGB channel that goes from 0 to 1.
inline float linear_of_srgb(double value) {
  return static_cast<float>(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4));
}

inline bool is_distant(const Light& light) {
  return light.type == LightType::directional || light.type == LightType::sun;
}
/// Returns the light with its position and direction transformed. Its intensity and range do not change.
Light placed_light(Light light, const Transform& transform);
/// Estimates the luminance of a white surface among the scene's well-lit parts, from its punctual lights.
double punctual_brightness(const Scene& scene);

/// Returns the bounding box of the vertices that the mesh's triangles use.
Bounds<double> bounds_of(const Mesh& mesh);
Bounds<double> box_about(const std::vector<Exact>& points);
/// Returns the corners of a bounding box of each instance and sphere.
std::vector<Exact> outline(const Scene& scene);
/// Returns a camera that frames the whole scene. `aspect` is the picture's width over its height.
Camera framing(const Scene& scene, double aspect);

}  // namespace gridstride::tracing
