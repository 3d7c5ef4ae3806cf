#include "io/scene/scene_tables.hpp"

#include <algorithm>
#include <numbers>

#include "render/scene.hpp"

namespace gridstride::io {

template <>
inline constexpr auto names_of<LightType> =
    std::to_array<std::string_view>({"point", "spot", "directional", "sun"});

namespace {

/// Reads the way that a light travels, from whichever of the keys for that it has.
void read_aim(const TomlTable& section, Light& light) {
  const bool by_angles = section.has("elevation") || section.has("azimuth");
  require(!section.has("direction") || (!section.has("at") && !by_angles),
          "{}: give a light {}, but not both", section.place("direction"),
          by_angles ? "a direction, or an elevation and an azimuth" : "a direction or an 'at'");
  read_triple(section, "direction", light.direction);
  if (section.has("at")) {
    read_triple(section, "at", light.direction);
    for (int k = 0; k < 3; ++k) light.direction[k] -= light.position[k];
  }
  if (!by_angles) return;
  section.need({"elevation"});
  const double up = section.number("elevation").value_or(0) * std::numbers::pi / 180;
  const double round = section.number("azimuth").value_or(0) * std::numbers::pi / 180;
  light.direction = {-std::cos(up) * std::sin(round), -std::sin(up), std::cos(up) * std::cos(round)};
}

/// Reads a list that has some numbers for each vertex, if the key is present.
template <std::size_t width>
void read_by_vertex(const TomlTable& section, std::string_view key, std::size_t vertices,
                    std::vector<std::array<float, width>>& list) {
  if (!section.has(key)) return;
  const auto rows = section.rows(key);
  require(rows.size() == vertices, "{}: {} must have a row for each of the {} vertices, and has {}",
          section.place(key), key, vertices, rows.size());
  for (const std::vector<double>& row : rows) {
    if (row.size() != width)
      refuse("{}: each of {} must be a list of {} numbers", section.place(key), key, width);
    std::ranges::transform(row, list.emplace_back().begin(),
                           [](double value) { return static_cast<float>(value); });
  }
}

}  // namespace

Transform read_transform(const TomlTable& section) {
  Point3 scale{1, 1, 1};
  Point3 degrees{};
  Point3 shift{};
  read_triple(section, "scale", scale, true);
  read_triple(section, "rotate", degrees);
  read_triple(section, "translate", shift);
  Transform whole{{{scale[0], 0, 0, 0}, {0, scale[1], 0, 0}, {0, 0, scale[2], 0}}};
  for (int axis = 0; axis < 3; ++axis) {
    const double angle = degrees[axis] * std::numbers::pi / 180;
    const int a = (axis + 1) % 3;
    const int b = (axis + 2) % 3;
    Transform turn = identity_transform;
    turn[a][a] = turn[b][b] = std::cos(angle);
    turn[b][a] = std::sin(angle);
    turn[a][b] = -turn[b][a];
    whole = combined(turn, whole);
  }
  for (int axis = 0; axis < 3; ++axis) whole[axis][3] = shift[axis];
  return whole;
}

Camera read_camera(const TomlTable& section) {
  section.allow({"from", "at", "up", "fov", "aperture", "focus", "height"});
  section.need({"from"});
  Camera camera{.focus = section.number("focus"), .height = section.number("height")};
  read_triple(section, "from", camera.from);
  read_triple(section, "at", camera.at);
  read_triple(section, "up", camera.up);
  section.read_number("fov", camera.fov);
  section.read_number("aperture", camera.aperture);
  located(section.place(), [&] { tracing::check_camera(camera); });
  return camera;
}

Sky read_sky(const TomlTable& section, Assets& assets) {
  section.allow({"color", "top", "bottom", "file", "strength", "rotation"});
  require(!section.has("color") || (!section.has("top") && !section.has("bottom")),
          "{}: give the sky a color, or a top and a bottom", section.place());
  Sky sky{{1, 1, 1}, {1, 1, 1}};
  float strength = 1;
  read_triple(section, section.has("color") ? "color" : "top", sky.top);
  read_triple(section, section.has("color") ? "color" : "bottom", sky.bottom);
  section.read_number("strength", strength);
  section.read_number("rotation", sky.rotation);
  for (int k = 0; k < 3; ++k) {
    sky.top[k] *= strength;
    sky.bottom[k] *= strength;
  }
  if (const auto file = section.path("file")) sky.image = assets.image(*file);
  return sky;
}

Light read_light(const TomlTable& section) {
  section.need({"type"});
  Light light;
  section.read_choice("type", light.type);
  std::vector<std::string_view> keys{"type", "color", "intensity"};
  const auto add_keys = [&](std::initializer_list<std::string_view> more) {
    std::ranges::copy(more, std::back_inserter(keys));
  };
  if (light.type == LightType::sun) keys.emplace_back("diameter");
  if (light.type == LightType::spot) add_keys({"direction", "at", "inner_angle", "outer_angle"});
  if (tracing::is_distant(light)) {
    add_keys({"direction", "elevation", "azimuth"});
  } else {
    add_keys({"position", "range"});
  }
  section.allow(keys);
  if (!tracing::is_distant(light)) section.need({"position"});

  Rgb color{1, 1, 1};
  read_triple(section, "color", color);
  read_triple(section, "intensity", light.intensity);
  for (int k = 0; k < 3; ++k) light.intensity[k] *= color[k];
  read_triple(section, "position", light.position);
  read_aim(section, light);
  section.read_number("inner_angle", light.inner_angle);
  section.read_number("outer_angle", light.outer_angle);
  section.read_number("diameter", light.diameter);
  light.range = section.number("range");
  located(section.place(), [&] { tracing::check_light(light); });
  return light;
}

Mesh read_listed_mesh(const TomlTable& section) {
  section.need({"vertices", "triangles"});
  Mesh mesh;
  for (const auto& [x, y, z] : section.triples("vertices"))
    mesh.positions.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
  for (const auto& corners : section.triples("triangles")) {
    auto& triangle = mesh.triangles.emplace_back();
    for (int k = 0; k < 3; ++k) {
      if (corners[k] < 0 || corners[k] >= 4e9 || corners[k] != std::floor(corners[k]))
        refuse("{}: triangles must count vertices from 0, not be {}", section.place("triangles"), corners[k]);
      triangle[k] = static_cast<std::uint32_t>(corners[k]);
    }
  }
  read_by_vertex(section, "normals", mesh.positions.size(), mesh.normals);
  read_by_vertex(section, "uvs", mesh.positions.size(), mesh.uvs);
  read_by_vertex(section, "colors", mesh.positions.size(), mesh.colors);
  for (const Rgb& color : mesh.colors) {
    // The margin is for the rounding of colours that were computed.
    if (std::ranges::min(color) < 0 || std::ranges::max(color) > 1.001F)
      refuse("{}: colors must be linear and from 0 to 1, not [{}]", section.place("colors"),
             fmt::join(color, ", "));
  }
  return mesh;
}

}  // namespace gridstride::io
