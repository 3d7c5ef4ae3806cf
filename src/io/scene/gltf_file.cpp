#include <algorithm>
#include <numbers>

#include "io/scene/gltf_data.hpp"
#include "io/text/strings.hpp"
#include "render/scene.hpp"

namespace gridstride::io {
namespace gltf {
namespace {

/// The limit on vertices and indices. By sharing accessors, a small file could ask for any number of them.
constexpr std::size_t max_elements = std::size_t{1} << 29U;

void check_extensions(const tinygltf::Model& model, Assets& assets) {
  constexpr auto known = std::to_array<std::string_view>(
      {"KHR_texture_transform", "KHR_materials_emissive_strength", "KHR_materials_ior",
       "KHR_materials_transmission", "KHR_materials_volume", "KHR_mesh_quantization", "KHR_lights_punctual",
       "KHR_draco_mesh_compression", "EXT_meshopt_compression"});
  require(model.asset.version.starts_with("2."), "it is glTF version {}, and only version 2 is read",
          excerpt(model.asset.version));
  for (const auto* names : {&model.extensionsUsed, &model.extensionsRequired}) {
    for (const std::string& name : *names) {
      if (std::ranges::count(known, name) == 0) assets.ignore(excerpt(name));
    }
  }
  if (!model.animations.empty()) assets.ignore("animations");
  if (!model.skins.empty()) assets.ignore("skins");
}

Transform transform_of(const tinygltf::Node& node) {
  const auto list = [](const std::vector<double>& given, const std::vector<double>& otherwise) {
    require(given.empty() || given.size() == otherwise.size(),
            "a node's transform has {} numbers in place of {}", given.size(), otherwise.size());
    return given.empty() ? otherwise : given;
  };
  if (!node.matrix.empty()) {
    const auto m = list(node.matrix, std::vector<double>(16));
    return {{{m[0], m[4], m[8], m[12]}, {m[1], m[5], m[9], m[13]}, {m[2], m[6], m[10], m[14]}}};
  }
  const auto shift = list(node.translation, {0, 0, 0});
  const auto scale = list(node.scale, {1, 1, 1});
  const auto q = list(node.rotation, {0, 0, 0, 1});
  const auto [x, y, z, w] = std::array{q[0], q[1], q[2], q[3]};
  const double s = 2 / std::max((x * x) + (y * y) + (z * z) + (w * w),
                                1e-300);  // some files' quaternions are not of unit length
  const Transform turned{
      {{1 - (s * ((y * y) + (z * z))), s * ((x * y) - (z * w)), s * ((x * z) + (y * w)), shift[0]},
       {s * ((x * y) + (z * w)), 1 - (s * ((x * x) + (z * z))), s * ((y * z) - (x * w)), shift[1]},
       {s * ((x * z) - (y * w)), s * ((y * z) + (x * w)), 1 - (s * ((x * x) + (y * y))), shift[2]}}};
  return combined(turned, {{{scale[0], 0, 0, 0}, {0, scale[1], 0, 0}, {0, 0, scale[2], 0}}});
}

ModelCamera camera_of(const tinygltf::Camera& given, const Transform& place) {
  ModelCamera made{moved(Camera{.from = {0, 0, 0}, .at = {0, 0, -1}}, place), given.perspective.aspectRatio};
  if (given.type == "orthographic") {
    made.camera.height = 2 * std::abs(given.orthographic.ymag);
    made.aspect = std::abs(given.orthographic.xmag / given.orthographic.ymag);
  } else {
    made.camera.fov = given.perspective.yfov * 180 / std::numbers::pi;
  }
  return made;
}

/// Candelas and lux carry over as they are, since glTF's emission is in candelas a square metre.
Light light_of(const tinygltf::Light& given) {
  require(is_one_of(given.type, {"point", "spot", "directional"}), "'{}' is not a type of light",
          excerpt(given.type));
  require(given.color.empty() || given.color.size() == 3, "its color must have three numbers");
  Light made{.direction = {0, 0, -1}};
  for (std::size_t k = 0; k < 3; ++k)
    made.intensity[k] = static_cast<float>(given.intensity * (given.color.empty() ? 1 : given.color[k]));
  if (given.range != 0) made.range = given.range;
  if (given.type == "directional") made.type = LightType::directional;
  if (given.type == "spot") {
    made.type = LightType::spot;
    made.outer_angle = given.spot.outerConeAngle * 180 / std::numbers::pi;
    made.inner_angle = std::min(given.spot.innerConeAngle * 180 / std::numbers::pi, made.outer_angle);
  }
  tracing::check_light(made);
  return made;
}

class Reader {
 public:
  Reader(const tinygltf::Model& model, Assets& assets)
      : model_(model), assets_(assets), materials_(model, assets) {}

  Model read() {
    std::vector<std::pair<int, Transform>> waiting;
    for (const int root : roots()) waiting.emplace_back(root, identity_transform);
    std::vector<bool> seen(model_.nodes.size());
    std::multimap<int, ModelCamera> cameras;
    Model made;
    while (!waiting.empty()) {
      const auto [index, outer] = waiting.back();
      waiting.pop_back();
      const tinygltf::Node& node = item(model_.nodes, index, "node");
      require(!seen[index], "node {} has two parents, or is its own ancestor", index);
      seen[index] = true;
      const Transform place = combined(outer, transform_of(node));
      for (const int child : node.children) waiting.emplace_back(child, place);
      if (node.camera >= 0)
        cameras.emplace(node.camera, camera_of(item(model_.cameras, node.camera, "camera"), place));
      add_light(node, place, made.lights);
      if (node.mesh < 0) continue;
      for (const Instance& part : parts_of(node.mesh))
        made.parts.push_back({part.mesh, part.material, place});
      require(made.parts.size() <= max_instances, "it has more than the limit of {} instances",
              max_instances);
    }
    for (const auto& [index, camera] : cameras) made.cameras.push_back(camera);
    return made;
  }

 private:
  /// Returns the default scene's root nodes or, if there is no scene, the nodes that have no parent.
  [[nodiscard]] std::vector<int> roots() const {
    if (model_.scenes.size() > 1) assets_.ignore("all scenes but the default");
    if (!model_.scenes.empty()) return item(model_.scenes, std::max(model_.defaultScene, 0), "scene").nodes;
    std::set<int> nodes;
    for (int k = 0; k < std::ssize(model_.nodes); ++k) nodes.insert(k);
    for (const tinygltf::Node& node : model_.nodes) {
      for (const int child : node.children) nodes.erase(child);
    }
    return {nodes.begin(), nodes.end()};
  }

  void add_light(const tinygltf::Node& node, const Transform& place, std::vector<Light>& lights) const {
    const auto extension = node.extensions.find("KHR_lights_punctual");
    if (extension == node.extensions.end() || !extension->second.Has("light")) return;
    const tinygltf::Value& number = extension->second.Get("light");
    const int index = number.IsInt() ? number.GetNumberAsInt() : -1;
    const tinygltf::Light& given = item(model_.lights, index, "light");
    const Light light = tracing::placed_light(
        located(fmt::format("light {}", index), [&] { return light_of(given); }), place);
    // Files hide parts by a zero scale, which leaves a light no direction.
    if (light.direction != Point3{}) lights.push_back(light);
  }

  const std::vector<Instance>& parts_of(int mesh) {
    const auto [place, added] = parts_.try_emplace(mesh);
    if (!added) return place->second;
    for (const tinygltf::Primitive& primitive : item(model_.meshes, mesh, "mesh").primitives) {
      if (!primitive.targets.empty()) assets_.ignore("morph targets");
      if (primitive.mode < TINYGLTF_MODE_TRIANGLES || primitive.mode > TINYGLTF_MODE_TRIANGLE_FAN ||
          !primitive.attributes.contains("POSITION")) {
        assets_.ignore("points and lines");
        continue;
      }
      const auto [material, coordinates] = materials_(primitive.material);
      const int index = located(fmt::format("mesh {}", mesh), [&, set = coordinates] {
        return assets_.add(mesh_of(primitive, std::max(set, 0)));
      });
      place->second.push_back({index, material});
      if (const auto colors = primitive.attributes.find("COLOR_0");
          colors != primitive.attributes.end() && primitive.material >= 0 &&
          model_.materials[primitive.material].alphaMode != "OPAQUE" &&
          item(model_.accessors, colors->second, "accessor").type == TINYGLTF_TYPE_VEC4)
        assets_.ignore("the alpha of vertex colours");
    }
    return place->second;
  }

  void spend(std::size_t count) {
    elements_ += count;
    require(elements_ <= max_elements, "it has more than the limit of {} vertices and indices", max_elements);
  }

  std::vector<std::array<std::uint32_t, 3>> triangles_of(const tinygltf::Primitive& primitive,
                                                         std::size_t vertices) {
    const auto indices =
        primitive.indices < 0 ? std::nullopt : std::make_optional<Accessor>(model_, primitive.indices, 1);
    const std::size_t count = indices ? indices->size() : vertices;
    spend(count);
    const auto at = [&](std::size_t k) {
      const double index = indices ? (*indices)(k) : static_cast<double>(k);
      require(index >= 0 && index < static_cast<double>(vertices),
              "a triangle has the index {}, and there are {} vertices", index, vertices);
      return static_cast<std::uint32_t>(index);
    };
    std::vector<std::array<std::uint32_t, 3>> triangles;
    for (std::size_t k = 0; k + 2 < count; k += primitive.mode == TINYGLTF_MODE_TRIANGLES ? 3 : 1) {
      const std::size_t odd = primitive.mode == TINYGLTF_MODE_TRIANGLE_STRIP ? k % 2 : 0;
      triangles.push_back(
          {at(primitive.mode == TINYGLTF_MODE_TRIANGLE_FAN ? 0 : k), at(k + 1 + odd), at(k + 2 - odd)});
    }
    return triangles;
  }

  Mesh mesh_of(const tinygltf::Primitive& primitive, int coordinates) {
    Mesh mesh{{}, triangles_of(primitive, Accessor(model_, primitive.attributes.at("POSITION"), 3).size())};
    // Only the range of vertices in use is copied, since many primitives may share the accessor.
    std::uint32_t first = UINT32_MAX;
    std::uint32_t end = 0;
    for (const auto& corners : mesh.triangles) {
      first = std::min(first, std::ranges::min(corners));
      end = std::max(end, std::ranges::max(corners) + 1);
    }
    spend(end - std::min(first, end));
    for (auto& corners : mesh.triangles)
      corners = {corners[0] - first, corners[1] - first, corners[2] - first};
    const auto fill = [&]<std::size_t width>(const std::string& name,
                                             std::vector<std::array<float, width>>& list) {
      if (!primitive.attributes.contains(name)) return;
      const Accessor values(model_, primitive.attributes.at(name), width);
      for (std::uint32_t vertex = first; vertex < end; ++vertex) {
        auto& element = list.emplace_back();
        for (int k = 0; k < int{width}; ++k) element[k] = static_cast<float>(values(vertex, k));
      }
    };
    fill("POSITION", mesh.positions);
    fill("NORMAL", mesh.normals);
    fill(fmt::format("TEXCOORD_{}", coordinates), mesh.uvs);
    fill("COLOR_0", mesh.colors);
    return mesh;
  }

  const tinygltf::Model& model_;
  Assets& assets_;
  Materials materials_;
  std::map<int, std::vector<Instance>> parts_;
  std::size_t elements_ = 0;
};

}  // namespace
}  // namespace gltf

Model read_gltf(const std::filesystem::path& file, Assets& assets) {
  const tinygltf::Model model = gltf::parse(file, assets);
  gltf::check_extensions(model, assets);
  return gltf::Reader(model, assets).read();
}

}  // namespace gridstride::io
