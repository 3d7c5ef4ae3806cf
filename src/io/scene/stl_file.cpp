/// Reads STL, as text or as bytes. A facet's front follows from its corners, so its stated normal is unused.

#include "io/files/stored_number.hpp"
#include "io/scene/mesh_tools.hpp"
#include "io/scene/model_text.hpp"

namespace gridstride::io {
namespace stl {
namespace {

using tracing::Exact;

constexpr std::size_t title_bytes = 80;
constexpr std::size_t header_bytes = 84;
constexpr std::size_t facet_bytes = 50;

struct Facets {
  /// Each triangle has three corners of its own.
  std::vector<Exact> corners;
  /// There is a colour for each corner, or for none.
  std::vector<Rgb> colors{};
};

template <class T>
T stored_at(std::string_view bytes, std::size_t offset) {
  return stored_number<T>(bytes.substr(offset));
}

/// Many binary files start with "solid" too. They differ in the count's top byte, which is too small to be
/// text.
bool is_text(std::string_view bytes) {
  WordReader words(bytes);
  if (!words.next_line() || !normalized(words.word()).starts_with("solid")) return false;
  return bytes.size() < header_bytes || static_cast<unsigned char>(bytes[header_bytes - 1]) >= '\t';
}

class TextReader {
 public:
  explicit TextReader(std::string_view text) : words_(text) {}

  Facets read() && {
    words_.naming_line([&] {
      while (words_.next_line()) read_line();
      require(!in_solid_ && loop_.empty(), "the file is cut short: it has no 'endsolid'");
    });
    return std::move(facets_);
  }

 private:
  void read_line() {
    while (!words_.rest_of_line().empty()) {
      const std::string keyword = normalized(words_.word());
      if (keyword == "vertex") {
        loop_.push_back({words_.number(), words_.number(), words_.number()});
        require(std::isfinite(length(loop_.back())), "a vertex is not finite");
      } else if (keyword == "endloop") {
        close_loop();
      } else if (keyword == "normal") {
        for (int k = 0; k < 3; ++k) words_.word();
      } else if (keyword == "facet" || keyword == "endfacet") {
        require(loop_.empty(), "a facet has no 'endloop'");
        in_solid_ = true;
      } else if (keyword.starts_with("solid") || keyword.starts_with("end")) {
        in_solid_ = keyword.starts_with("solid");
        return;  // The rest of the line is the solid's name.
      } else {
        require(keyword == "outer" || keyword == "loop", "'{}' is not a word of STL", excerpt(keyword));
      }
    }
  }

  void close_loop() {
    require(loop_.size() >= 3 && loop_.size() <= max_polygon_corners,
            "a facet must have from 3 to {} corners, not {}", max_polygon_corners, loop_.size());
    std::vector<std::size_t> numbers;
    triangulate(loop_, numbers);
    for (const std::size_t k : numbers) facets_.corners.push_back(loop_[k]);
    loop_.clear();
  }

  WordReader words_;
  Facets facets_;
  std::vector<Exact> loop_;
  bool in_solid_ = false;
};

/// Reads the two rival uses of a facet's last two bytes, each with five bits for a channel. Materialise has
/// "COLOR=" and a default in the title, red in the lowest bits, and the top bit clear for a facet's own
/// colour. VisCAM has blue in the lowest bits, and the top bit set.
std::vector<Rgb> colors_of(std::string_view bytes, std::size_t count) {
  const std::size_t mark = bytes.substr(0, title_bytes - 4).find("COLOR=");
  const bool materialise = mark != std::string_view::npos;
  Rgb usual = Material{}.color;
  for (std::size_t k = 0; k < 3 && materialise; ++k)
    usual[k] = tracing::linear_of_srgb(stored_at<std::uint8_t>(bytes, mark + 6 + k) / 255.0);
  const auto bits_of = [&](std::size_t facet) -> unsigned {
    return stored_at<std::uint16_t>(bytes, header_bytes + (facet_bytes * (facet + 1)) - 2);
  };
  const auto has_own = [&](unsigned bits) { return (bits >= 0x8000U) != materialise; };
  // A writer that knows nothing of colours leaves every facet's bits at zero, which would be black.
  bool any = false;
  for (std::size_t facet = 0; facet < count && !any; ++facet)
    any = bits_of(facet) != 0 && has_own(bits_of(facet));
  std::vector<Rgb> colors;
  for (std::size_t facet = 0; facet < count && (any || materialise); ++facet) {
    Rgb color = usual;
    for (unsigned k = 0; k < 3 && any && has_own(bits_of(facet)); ++k)
      color[materialise ? k : 2 - k] = tracing::linear_of_srgb(((bits_of(facet) >> (5 * k)) & 31U) / 31.0);
    colors.insert(colors.end(), 3, color);
  }
  return colors;
}

Facets read_binary(std::string_view bytes) {
  require(bytes.size() >= header_bytes, "it is cut short, or is not STL");
  const std::size_t room = (bytes.size() - header_bytes) / facet_bytes;
  std::size_t count = stored_at<std::uint32_t>(bytes, title_bytes);
  // A writer that cannot seek back leaves the count at zero.
  if (count == 0 && bytes.size() == header_bytes + (room * facet_bytes)) count = room;
  require(count <= room,
          "it is cut short, or is not STL: its header counts {} triangles, and it has room for {}", count,
          room);
  require(count == room ||
              bytes.find_first_not_of('\0', header_bytes + (count * facet_bytes)) == std::string_view::npos,
          "its header counts {} triangles, and it has data for {}", count, room);
  Facets facets{{}, colors_of(bytes, count)};
  facets.corners.reserve(3 * count);
  for (std::size_t k = 0; k < 3 * count; ++k) {
    const std::size_t offset = header_bytes + (k / 3 * facet_bytes) + (12 * (1 + (k % 3)));
    facets.corners.push_back(stored_at<tracing::Vec>(bytes, offset).as<double>());
    require(std::isfinite(length(facets.corners.back())), "triangle {} has a vertex that is not finite",
            (k / 3) + 1);
  }
  return facets;
}

}  // namespace
}  // namespace stl

Model read_stl(const std::filesystem::path& file, Assets& assets) {
  const std::string bytes = assets.read(file);
  stl::Facets facets = stl::is_text(bytes) ? stl::TextReader(bytes).read() : stl::read_binary(bytes);
  if (facets.corners.empty()) return {};
  const tracing::Exact origin = origin_for(tracing::box_about(facets.corners));
  Mesh mesh;
  for (const tracing::Exact& corner : facets.corners) mesh.positions.push_back(narrowed(corner - origin));
  for (std::uint32_t k = 0; k < mesh.positions.size(); k += 3) mesh.triangles.push_back({k, k + 1, k + 2});
  mesh.colors = std::move(facets.colors);
  const int material = assets.add(plain_material(mesh));
  return {{{assets.add(std::move(mesh)), material, translation(origin)}}};
}

}  // namespace gridstride::io
