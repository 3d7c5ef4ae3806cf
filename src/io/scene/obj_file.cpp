#define TINYOBJLOADER_USE_DOUBLE  // a survey's coordinates are far from their origin
#include <tiny_obj_loader.h>

#include <algorithm>
#include <span>
#include <sstream>
#include <unordered_map>

#include "core/require.hpp"
#include "io/scene/mesh_tools.hpp"
#include "io/scene/obj_text.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

using tracing::Exact;

Rgb colour_within(std::span<const double, 3> values, double most) {
  Rgb rgb{};
  for (int k = 0; k < 3; ++k) rgb[k] = static_cast<float>(std::clamp(values[k], 0.0, most));
  return rgb;
}

float share_of(double value) {
  return static_cast<float>(std::clamp(value, 0.0, 1.0));
}

bool is_black(const Rgb& rgb) {
  return std::ranges::max(rgb) == 0;
}

/// Chooses a material type. MTL describes highlights and not physical surfaces, so this goes by what
/// exporters mean. docs/reference/render.md has the table.
Material classified(const tinyobj::material_t& given, Material made) {
  const double ior = given.ior == -1 ? 1.5 : given.ior;
  const bool clear = (given.illum == 4 || given.illum == 9) && made.opacity <= 0.5F && given.ior > 1;
  if ((given.illum == 6 || given.illum == 7 || clear) && ior > 1 && !made.color_texture) {
    const Rgb filter = colour_within(given.transmittance, 1);
    // Only `Pr` makes glass rough, since exporters write an arbitrary `Ns` for clear glass.
    return {.type = MaterialType::glass,
            .color = is_black(filter) ? Rgb{1, 1, 1} : filter,
            .roughness = share_of(given.roughness),
            .ior = static_cast<float>(std::min(ior, 10.0)),
            .emission = made.emission};
  }
  // The Blinn–Phong exponent becomes the roughness of the GGX lobe of the same width.
  made.roughness = share_of(given.roughness >= 0 ? given.roughness
                                                 : std::pow(2 / (std::max(given.shininess, 0.0) + 2), 0.25));
  const Rgb specular = colour_within(given.specular, 1);
  if (given.roughness >= 0 || given.metallic > 0) {
    made.type = MaterialType::pbr;
    made.metallic = share_of(given.metallic);
  } else if (!is_black(specular) && given.illum >= 2) {
    const bool mirror = given.illum == 3 || given.illum == 5;
    const bool is_metal =
        (mirror && std::ranges::max(specular) > std::ranges::max(made.color)) || is_black(made.color);
    made.type = is_metal ? MaterialType::metal : MaterialType::pbr;
    if (is_metal) made.color = specular;
    if (is_metal && given.shininess >= 1000) made.roughness = 0;
  }
  return made;
}

/// Splits an `mtllib` line. A name may have spaces in it, so it goes on until its ".mtl".
std::vector<std::string> library_names(const std::string& line) {
  std::vector<std::string> names;
  std::istringstream words(line);
  for (std::string word; words >> word;) {
    if (names.empty() || normalized(names.back()).ends_with(".mtl")) {
      names.push_back(word);
    } else {
      names.back() += ' ' + word;
    }
  }
  return names;
}

class MaterialLibraries : public tinyobj::MaterialReader {
 public:
  MaterialLibraries(const std::filesystem::path& folder, const std::vector<std::string>& lines,
                    Assets& assets)
      : assets_(assets) {
    for (const std::string& line : std::set(lines.begin(), lines.end())) {
      for (const std::string& name : find_beside(folder, line) ? std::vector{line} : library_names(line)) {
        const auto file = find_beside(folder, name);
        file ? files_.push_back(*file) : assets.miss(excerpt(name));
      }
    }
  }

  bool operator()(const std::string& /*name*/, std::vector<tinyobj::material_t>* materials,
                  std::map<std::string, int>* indices, std::string* /*warnings*/,
                  std::string* /*errors*/) override {
    for (const auto& file : files_) {
      std::istringstream text(clean_mtl(file, assets_));
      tinyobj::LoadMtl(indices, materials, &text, nullptr, nullptr);
      folders_.resize(materials->size(), file.parent_path());
    }
    for (std::size_t k = 0; k < materials->size(); ++k) note_maps((*materials)[k], folders_[k]);
    return true;
  }

  Material converted(const tinyobj::material_t& given, int index) {
    Material made{.emission = colour_within(given.emission, 1e15), .opacity = share_of(given.dissolve)};
    add_textures(given, folders_[index], made);
    if (given.diffuse[0] != -1) made.color = colour_within(given.diffuse, 1);
    if (made.color_texture && (given.diffuse[0] == -1 || is_black(made.color))) made.color = {1, 1, 1};
    if (made.emission_texture && is_black(made.emission)) made.emission = {1, 1, 1};
    if (!made.emission_texture && !given.emissive_texname.empty())
      made.emission = {};  // without its map, the whole surface would glow
    return classified(given, made);
  }

 private:
  /// Lists every texture file as a source, even an unused one, so that no output may overwrite it.
  void note_maps(const tinyobj::material_t& given, const std::filesystem::path& folder) {
    for (const std::string* name :
         {&given.ambient_texname, &given.diffuse_texname, &given.specular_texname,
          &given.specular_highlight_texname, &given.bump_texname, &given.displacement_texname,
          &given.alpha_texname, &given.reflection_texname, &given.roughness_texname, &given.metallic_texname,
          &given.sheen_texname, &given.emissive_texname, &given.normal_texname}) {
      if (const auto file = name->empty() ? std::nullopt : find_beside(folder, *name))
        assets_.sources.push_back(*file);
    }
  }

  std::optional<Texture> texture(const std::filesystem::path& folder, const std::string& name,
                                 const tinyobj::texture_option_t& options) {
    if (name.empty()) return std::nullopt;
    const auto file = find_beside(folder, name);
    try {
      require(file.has_value(), "{}", excerpt(name));
      const Wrap wrap = options.clamp ? Wrap::clamp : Wrap::repeat;
      const auto single = [](double value) { return static_cast<float>(value); };
      return Texture{assets_.image(file.value_or("")),
                     {wrap, wrap},
                     false,
                     {single(options.scale[0]), 0, single(options.origin_offset[0]), 0,
                      single(options.scale[1]), single(1 - options.scale[1] - options.origin_offset[1])}};
    } catch (const InputError& error) {
      assets_.miss(error.what());
      return std::nullopt;
    }
  }

  void add_textures(const tinyobj::material_t& given, const std::filesystem::path& folder, Material& made) {
    made.color_texture = texture(folder, given.diffuse_texname, given.diffuse_texopt);
    made.emission_texture = texture(folder, given.emissive_texname, given.emissive_texopt);
    made.opacity_texture = texture(folder, given.alpha_texname, given.alpha_texopt);
    if (made.opacity_texture) made.opacity_texture->image = assets_.as_mask(made.opacity_texture->image);
    made.normal_texture = texture(folder, given.normal_texname, given.normal_texopt);
    if (made.normal_texture) return;
    // Exporters also give normal maps as bump maps. Normal maps are bluish, and height maps are grey.
    const auto bump = texture(folder, given.bump_texname, given.bump_texopt);
    if (!bump) return;
    if (const auto& bytes = assets_.scene.images[bump->image].bytes;
        !bytes.empty() && bytes[2] > bytes[0] && bytes[2] > 128) {
      made.normal_texture = bump;
      made.normal_scale = static_cast<float>(given.bump_texopt.bump_multiplier);
    } else {
      assets_.ignore("bump maps of height");
    }
  }

  Assets& assets_;
  std::vector<std::filesystem::path> files_;
  /// For each material, the folder of its MTL file.
  std::vector<std::filesystem::path> folders_;
};

Exact triple(const std::vector<double>& list, std::size_t index) {
  return {list[3 * index], list[(3 * index) + 1], list[(3 * index) + 2]};
}

tinyobj::mesh_t triangulated(const tinyobj::attrib_t& given, tinyobj::mesh_t faces,
                             const std::vector<std::size_t>& sizes) {
  if (faces.indices.size() == 3 * sizes.size()) return faces;
  tinyobj::mesh_t triangles;
  std::vector<Exact> corners;
  std::vector<std::size_t> numbers;
  for (std::size_t face = 0, first = 0; face < sizes.size(); first += sizes[face++]) {
    corners.clear();
    numbers.clear();
    for (std::size_t k = 0; k < sizes[face]; ++k)
      corners.push_back(triple(given.vertices, faces.indices.at(first + k).vertex_index));
    triangulate(corners, numbers);
    for (const std::size_t k : numbers) triangles.indices.push_back(faces.indices[first + k]);
    triangles.material_ids.resize(triangles.indices.size() / 3, faces.material_ids.at(face));
    triangles.smoothing_group_ids.resize(triangles.indices.size() / 3, faces.smoothing_group_ids.at(face));
  }
  return triangles;
}

/// Makes a mesh for each material, with one vertex for each distinct corner.
class MeshGatherer {
 public:
  MeshGatherer(const tinyobj::attrib_t& given, const tinyobj::mesh_t& faces)
      : given_(given), faces_(faces), latest_(given.vertices.size() / 3, -1) {
    tracing::Bounds<double> box;
    for (const tinyobj::index_t& corner : faces.indices) box.add(position(corner));
    origin = origin_for(box);
    for (std::size_t k = 0; k < faces.indices.size(); ++k) {
      if (is_smoothed(k)) smooth_[smoothing_key(k)] = smooth_[smoothing_key(k)] + face_normal(k / 3);
    }
    for (std::size_t face = 0; face < faces.material_ids.size(); ++face) {
      Mesh& mesh = meshes[faces.material_ids[face]];
      mesh.triangles.push_back(
          {vertex(mesh, 3 * face), vertex(mesh, (3 * face) + 1), vertex(mesh, (3 * face) + 2)});
    }
  }

  Exact origin{};
  std::map<int, Mesh> meshes;

 private:
  [[nodiscard]] Exact position(const tinyobj::index_t& corner) const {
    return triple(given_.vertices, corner.vertex_index);
  }

  [[nodiscard]] Exact face_normal(std::size_t face) const {
    const auto at = [&](std::size_t k) { return position(faces_.indices[(3 * face) + k]); };
    return cross(at(1) - at(0), at(2) - at(0));
  }
  [[nodiscard]] bool is_smoothed(std::size_t k) const {
    return faces_.indices[k].normal_index < 0 && faces_.smoothing_group_ids[k / 3] != 0;
  }
  [[nodiscard]] std::uint64_t smoothing_key(std::size_t k) const {
    return (std::uint64_t{faces_.smoothing_group_ids[k / 3]} << 32U) + faces_.indices[k].vertex_index;
  }

  std::uint32_t vertex(Mesh& mesh, std::size_t k) {
    const tinyobj::index_t corner = faces_.indices[k];
    const std::array<std::int64_t, 3> kind{
        faces_.material_ids[k / 3], corner.texcoord_index,
        is_smoothed(k) ? -1 - std::int64_t{faces_.smoothing_group_ids[k / 3]} : corner.normal_index};
    // The search stops after 16 tries, since a duplicate vertex costs less than searching a very long list.
    for (std::int64_t seen = latest_[corner.vertex_index], tries = 0; seen >= 0 && tries < 16;
         seen = corners_[seen].earlier, ++tries) {
      if (corners_[seen].kind == kind) return corners_[seen].index;
    }
    const auto index = static_cast<std::uint32_t>(mesh.positions.size());
    corners_.push_back({kind, std::exchange(latest_[corner.vertex_index], std::ssize(corners_)), index});
    mesh.positions.push_back(narrowed(position(corner) - origin));
    if (corner.normal_index >= 0 || is_smoothed(k)) {
      const Exact normal =
          is_smoothed(k) ? smooth_[smoothing_key(k)] : triple(given_.normals, corner.normal_index);
      mesh.normals.resize(index);
      mesh.normals.push_back(narrowed(length(normal) > 0 ? unit(normal) : normal));
    }
    if (const std::int64_t place = corner.texcoord_index; place >= 0) {
      mesh.uvs.resize(index);
      mesh.uvs.push_back({static_cast<float>(given_.texcoords[2 * place]),
                          static_cast<float>(1 - given_.texcoords[(2 * place) + 1])});
    }
    if (!given_.colors.empty()) mesh.colors.push_back(narrowed(triple(given_.colors, corner.vertex_index)));
    return index;
  }

  struct Corner {
    std::array<std::int64_t, 3> kind;
    std::int64_t earlier;
    std::uint32_t index;
  };
  const tinyobj::attrib_t& given_;
  const tinyobj::mesh_t& faces_;
  /// For each position, the index in `corners_` of its latest corner, or -1.
  std::vector<std::int64_t> latest_;
  std::vector<Corner> corners_;
  std::unordered_map<std::uint64_t, Exact> smooth_;
};

}  // namespace

Model read_obj(const std::filesystem::path& file, Assets& assets) {
  ObjText clean = clean_obj(file, assets);
  MaterialLibraries libraries(file.parent_path(), clean.libraries, assets);
  std::istringstream text(std::move(clean.text));
  tinyobj::attrib_t given;
  std::vector<tinyobj::shape_t> shapes;
  std::vector<tinyobj::material_t> materials;
  std::string warnings;
  std::string errors;
  if (!tinyobj::LoadObj(&given, &shapes, &materials, &warnings, &errors, &text, &libraries, false, false))
    refuse("{}: {}", file.string(), trim(errors));
  std::istringstream notes(warnings);
  for (std::string note; std::getline(notes, note);) {
    if (note.ends_with("not found in .mtl"))
      assets.miss("the material " +
                  excerpt(note.substr(note.find('\''), note.rfind('\'') - note.find('\'') + 1)));
  }
  if (shapes.empty()) return {};
  if (const double most = given.colors.empty() ? 0 : std::ranges::max(given.colors); most > 1.5) {
    for (double& value : given.colors) value /= 255;
  }

  // The cleaned text has no groups, so there is one shape.
  const tinyobj::mesh_t triangles = triangulated(given, std::move(shapes[0].mesh), clean.face_sizes);
  MeshGatherer gathered(given, triangles);
  Model model;
  located(file.string(), [&] {
    for (auto& [index, mesh] : gathered.meshes) {
      if (!mesh.normals.empty()) mesh.normals.resize(mesh.positions.size());
      if (!mesh.uvs.empty()) mesh.uvs.resize(mesh.positions.size());
      const int material =
          assets.add(index < 0 ? plain_material(mesh) : libraries.converted(materials[index], index));
      model.parts.push_back({assets.add(std::move(mesh)), material, translation(gathered.origin)});
    }
  });
  return model;
}

}  // namespace gridstride::io
