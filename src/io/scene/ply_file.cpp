/// Turns a PLY file's elements into meshes, by the names that scanners and modellers give their properties.
#include <map>

#include "io/scene/mesh_tools.hpp"
#include "io/scene/ply_data.hpp"

namespace gridstride::io {
namespace ply {
namespace {

using tracing::Exact;
using Columns = std::array<std::size_t, 3>;
using Spellings = std::initializer_list<std::string_view>;

std::optional<Columns> columns_of(const Element& element, Spellings x, Spellings y, Spellings z) {
  const auto first = element.find(x);
  const auto second = element.find(y);
  const auto third = element.find(z);
  return first && second && third ? std::optional(Columns{*first, *second, *third}) : std::nullopt;
}

Exact values_in(const Row& row, const Columns& columns) {
  return {row[columns[0]][0], row[columns[1]][0], row[columns[2]][0]};
}

/// Gathers the colours of an element's rows, if it has any.
class ColourColumns {
 public:
  explicit ColourColumns(const Element& element)
      : columns_(columns_of(element, {"red", "diffuse_red", "r"}, {"green", "diffuse_green", "g"},
                            {"blue", "diffuse_blue", "b"})),
        alpha_(element.find({"alpha"})),
        type_(columns_ ? element.properties[(*columns_)[0]].type : Type::uint8) {}

  void add(const Row& row, Assets& assets) {
    if (!columns_) return;
    Exact value = values_in(row, *columns_);
    // A byte that is declared as signed is still meant to go up to 255.
    const auto as_unsigned = [](double byte) { return byte < 0 ? byte + 256 : byte; };
    if (type_ == Type::int8) value = {as_unsigned(value.x), as_unsigned(value.y), as_unsigned(value.z)};
    colors_.push_back(narrowed(value));
    peak_ = std::max(peak_, largest(value));
    if (alpha_ && row[*alpha_][0] < (is_real() ? 1 : 255)) assets.ignore("the alpha of colours");
  }

  /// Returns linear colours. Whole numbers are sRGB, and so are reals that go up to 255.
  std::vector<Rgb> linear() && {
    if (is_real() && peak_ <= 1.5) return std::move(colors_);
    const double white = peak_ > 255 ? 65'535 : 255;
    for (Rgb& color : colors_) {
      for (float& channel : color) channel = tracing::linear_of_srgb(channel / white);
    }
    return std::move(colors_);
  }

 private:
  [[nodiscard]] bool is_real() const { return type_ >= Type::float32; }

  std::optional<Columns> columns_;
  std::optional<std::size_t> alpha_;
  Type type_;
  std::vector<Rgb> colors_;
  double peak_ = 0;
};

/// PLY's v goes up the image, and a Mesh's goes down.
std::array<float, 2> uv_of(double u, double v) {
  return {static_cast<float>(u), static_cast<float>(1 - v)};
}

class ModelReader {
 public:
  ModelReader(const std::filesystem::path& file, std::string_view bytes, Assets& assets)
      : folder_(file.parent_path()), file_(bytes), assets_(assets) {}

  Model read() && {
    check_elements();
    for (const Element& element : file_.elements) {
      if (element.name == "vertex") {
        read_vertices(element);
      } else if (element.count > 0 && is_surface(element)) {
        read_faces(element);
      } else {
        if (element.count > 0) assets_.ignore(fmt::format("'{}' elements", excerpt(element.name)));
        file_.read(element, [](const Row&) {});
      }
    }
    file_.finish();

    tracing::Bounds<double> box;
    for (const Face& face : faces_) {
      for (std::size_t k = 0; k < face.size; ++k) box.add(positions_[corners_[face.first + k]]);
    }
    origin_ = origin_for(box);
    std::map<int, std::vector<std::size_t>> by_texture;
    for (std::size_t k = 0; k < faces_.size(); ++k) by_texture[faces_[k].texture].push_back(k);
    Model model;
    for (const auto& [texture, faces] : by_texture) model.parts.push_back(part_of(texture, faces));
    return model;
  }

 private:
  struct Face {
    /// The position of its first corner in `corners_`.
    std::size_t first;
    std::uint32_t size;
    /// The row that declared it, which has its colour.
    std::uint32_t row;
    int texture;
  };

  static bool is_surface(const Element& element) {
    return element.name == "face" || element.name == "tristrips";
  }

  void check_elements() {
    const auto vertices = std::ranges::find(file_.elements, "vertex", &Element::name);
    require(std::ranges::count(file_.elements, "vertex", &Element::name) == 1,
            "it must have one 'vertex' element");
    vertex_count_ = vertices->count;
    const auto surfaces = std::ranges::count_if(
        file_.elements, [](const Element& element) { return is_surface(element) && element.count > 0; });
    require(surfaces > 0 || vertex_count_ == 0,
            "it is a point cloud, with {} vertices and no faces; make a surface from it first, as by Poisson "
            "reconstruction",
            vertex_count_);
    require(surfaces <= 1, "it has more than one element of faces or strips");
  }

  void read_vertices(const Element& element) {
    const auto position = columns_of(element, {"x"}, {"y"}, {"z"});
    if (!position) refuse("its vertices lack x, y or z");
    const auto normal = columns_of(element, {"nx", "normal_x"}, {"ny", "normal_y"}, {"nz", "normal_z"});
    const auto u = element.find({"s", "u", "texture_u", "texture_s"});
    const auto v = element.find({"t", "v", "texture_v", "texture_t"});
    ColourColumns colors(element);
    file_.read(element, [&](const Row& row) {
      positions_.push_back(values_in(row, *position));
      if (normal) {
        // Exporters give a vertex without a face, or without area around it, the normal 0 / 0.
        const Exact given = values_in(row, *normal);
        normals_.push_back(narrowed(std::isfinite(length(given)) ? given : Exact{}));
      }
      if (u && v) uvs_.push_back(uv_of(row[*u][0], row[*v][0]));
      colors.add(row, assets_);
    });
    colors_ = std::move(colors).linear();
  }

  void read_faces(const Element& element) {
    const auto indices = element.find({"vertex_indices", "vertex_index"}, true);
    if (!indices) refuse("its faces have no list called vertex_indices");
    const bool strips = element.name == "tristrips";
    const auto uvs = strips ? std::nullopt : element.find({"texcoord"}, true);
    const auto texture = element.find({"texnumber"});
    ColourColumns colors(element);
    std::uint32_t rows = 0;
    file_.read(element, [&](const Row& row) {
      const std::vector<double>& corners = row[*indices];
      const double number = texture ? row[*texture][0] : 0;
      const int image =
          number >= 0 && number < static_cast<double>(file_.textures.size()) ? static_cast<int>(number) : -1;
      if (strips) {
        add_strips(corners, rows, image);
      } else if (corners.size() < 3) {
        assets_.ignore("faces with under three corners");
      } else {
        add_face(corners, rows, image);
        if (uvs) add_corner_uvs(row[*uvs], corners.size());
      }
      colors.add(row, assets_);
      ++rows;
    });
    face_colors_ = std::move(colors).linear();
  }

  void add_face(std::span<const double> corners, std::uint32_t row, int texture) {
    require(corners.size() <= max_polygon_corners, "it has {} corners, and the limit is {}", corners.size(),
            max_polygon_corners);
    faces_.push_back({corners_.size(), static_cast<std::uint32_t>(corners.size()), row, texture});
    for (const double index : corners) {
      require(index >= 0 && index < static_cast<double>(vertex_count_) && index == std::floor(index),
              "it uses vertex {}, and the file has {}, counted from 0", index, vertex_count_);
      corners_.push_back(static_cast<std::uint32_t>(index));
    }
  }

  /// An index of −1 ends a strip. Every other triangle is turned over, so that all face the same way.
  void add_strips(std::span<const double> indices, std::uint32_t row, int texture) {
    for (std::size_t k = 0, length = 0; k < indices.size(); ++k) {
      length = indices[k] == -1 ? 0 : length + 1;
      const std::size_t odd = length % 2;
      if (length >= 3)
        add_face(std::array{indices[k - 1 - odd], indices[k - 2 + odd], indices[k]}, row, texture);
    }
  }

  void add_corner_uvs(const std::vector<double>& values, std::size_t corners) {
    require(values.empty() || values.size() == 2 * corners, "it has {} corners, and {} texture coordinates",
            corners, values.size());
    for (std::size_t k = 0; k < corners; ++k)
      corner_uvs_.push_back(values.empty() ? uv_of(0, 0) : uv_of(values[2 * k], values[(2 * k) + 1]));
  }

  std::optional<Texture> texture_of(int number) {
    if (number < 0 || (uvs_.empty() && corner_uvs_.empty())) return std::nullopt;
    const std::string& name = file_.textures[number];
    const auto file = find_beside(folder_, name);
    try {
      require(file.has_value(), "{}", excerpt(name));
      return Texture{assets_.image(file.value_or(""))};
    } catch (const InputError& error) {
      assets_.miss(error.what());
      return std::nullopt;
    }
  }

  /// Returns the index in `mesh` of a face's corner, which it adds unless an earlier face has the same.
  std::uint32_t vertex_at(const Face& face, std::size_t corner, bool is_painted, Mesh& mesh) {
    const std::uint32_t given = corners_[face.first + corner];
    const bool by_face = is_painted && colors_.empty();
    if (!by_face && corner_uvs_.empty() && placed_[given].texture == face.texture)
      return placed_[given].index;
    placed_[given] = {face.texture, static_cast<std::uint32_t>(mesh.positions.size())};
    mesh.positions.push_back(narrowed(positions_[given] - origin_));
    if (!normals_.empty()) mesh.normals.push_back(normals_[given]);
    if (!corner_uvs_.empty()) {
      mesh.uvs.push_back(corner_uvs_[face.first + corner]);
    } else if (!uvs_.empty()) {
      mesh.uvs.push_back(uvs_[given]);
    }
    if (is_painted) mesh.colors.push_back(by_face ? face_colors_[face.row] : colors_[given]);
    return placed_[given].index;
  }

  Instance part_of(int texture, const std::vector<std::size_t>& faces) {
    Material material{.color_texture = texture_of(texture)};
    // A scan's colours and its texture both show the whole paint, so their product would be too dark.
    const bool is_painted = !material.color_texture && !(colors_.empty() && face_colors_.empty());
    if (material.color_texture || is_painted) material.color = {1, 1, 1};
    if (!colors_.empty() && !face_colors_.empty())
      assets_.ignore("colours of faces, beside those of vertices");

    Mesh mesh;
    placed_.resize(positions_.size());
    std::vector<Exact> points;
    std::vector<std::size_t> numbers;
    for (const std::size_t index : faces) {
      const Face& face = faces_[index];
      points.clear();
      numbers.clear();
      for (std::size_t k = 0; k < face.size; ++k) points.push_back(positions_[corners_[face.first + k]]);
      triangulate(points, numbers);
      for (std::size_t k = 0; k < numbers.size(); ++k) {
        if (k % 3 == 0) mesh.triangles.emplace_back();
        mesh.triangles.back()[k % 3] = vertex_at(face, numbers[k], is_painted, mesh);
      }
    }
    return {assets_.add(std::move(mesh)), assets_.add(material), translation(origin_)};
  }

  /// Says which part last took one of the file's vertices, and at which index.
  struct Placed {
    std::optional<int> texture;
    std::uint32_t index = 0;
  };

  std::filesystem::path folder_;
  File file_;
  Assets& assets_;
  std::uint64_t vertex_count_ = 0;
  Exact origin_{};
  /// These go by vertex.
  std::vector<Exact> positions_;
  std::vector<std::array<float, 3>> normals_;
  std::vector<std::array<float, 2>> uvs_;
  std::vector<Rgb> colors_;
  std::vector<Placed> placed_;
  /// These go by corner.
  std::vector<std::uint32_t> corners_;
  std::vector<std::array<float, 2>> corner_uvs_;
  std::vector<Face> faces_;
  std::vector<Rgb> face_colors_;
};

}  // namespace
}  // namespace ply

Model read_ply(const std::filesystem::path& file, Assets& assets) {
  const std::string bytes = assets.read(file);
  return ply::ModelReader(file, bytes, assets).read();
}

}  // namespace gridstride::io
