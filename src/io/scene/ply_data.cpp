#include "io/scene/ply_data.hpp"
#include "io/files/stored_number.hpp"

#include <cmath>
#include <utility>

namespace gridstride::io::ply {
namespace {

/// The bounds on a header, which keep a bad one from taking much memory.
constexpr std::size_t max_declarations = 4096;

Type type_named(std::string_view word) {
  constexpr auto sized = std::to_array<std::string_view>(
      {"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"});
  constexpr auto classic = std::to_array<std::string_view>(
      {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"});
  const std::string name = normalized(word);
  for (std::size_t k = 0; k < sized.size(); ++k) {
    if (name == sized[k] || name == classic[k]) return static_cast<Type>(k);
  }
  refuse("'{}' is not one of PLY's types", excerpt(word));
}

template <class T>
double take(std::string_view& bytes, bool big_endian) {
  require(bytes.size() >= sizeof(T), "the file is cut short");
  return static_cast<double>(stored_number<T>(std::exchange(bytes, bytes.substr(sizeof(T))), big_endian));
}

}  // namespace

std::optional<std::size_t> Element::find(std::initializer_list<std::string_view> names, bool list) const {
  for (const std::string_view wanted : names) {
    for (std::size_t k = 0; k < properties.size(); ++k) {
      if (properties[k].name == wanted && properties[k].length_type.has_value() == list) return k;
    }
  }
  return std::nullopt;
}

File::File(std::string_view bytes) : text_(bytes) {
  require(text_.next_line() && normalized(text_.word()) == "ply",
          "this is not a PLY file, whose first line is 'ply' in ASCII");
  while (true) {
    require(text_.next_line(), "it is cut short: its header has no 'end_header'");
    const std::string keyword = normalized(text_.word());
    if (keyword == "end_header") break;
    text_.naming_line([&] { read_header_line(keyword); });
  }
  require(format_ != Format::unknown, "its header has no 'format' line");
  binary_ = text_.rest_of_file();
}

void File::read_header_line(const std::string& keyword) {
  if (keyword == "format") {
    const std::string name = normalized(text_.word());
    if (name == "ascii") format_ = Format::ascii;
    if (name == "binary_little_endian") format_ = Format::little_endian;
    if (name == "binary_big_endian") format_ = Format::big_endian;
    require(format_ != Format::unknown,
            "the format must be ascii, binary_little_endian or binary_big_endian, not '{}'", excerpt(name));
  } else if (keyword == "element") {
    require(elements.size() < max_declarations, "it has more than {} elements", max_declarations);
    std::string name = normalized(text_.word());
    elements.push_back({std::move(name), parse_count<std::uint32_t>("an element's count", text_.word()), {}});
  } else if (keyword == "property") {
    require(!elements.empty(), "a property comes before any element");
    std::vector<Property>& properties = elements.back().properties;
    require(properties.size() < max_declarations, "an element has more than {} properties", max_declarations);
    const std::string_view first = text_.word();
    const auto length_type =
        normalized(first) == "list" ? std::optional(type_named(text_.word())) : std::nullopt;
    const Type type = type_named(length_type ? text_.word() : first);
    properties.push_back({normalized(text_.word()), type, length_type});
  } else if (keyword == "comment") {
    if (normalized(text_.word()) == "texturefile") textures.emplace_back(trim(text_.rest_of_line()));
  } else {
    // Some exporters sign a file with a bare line, as Blender once did, so only data is out of place here.
    require(!parse_decimal(keyword), "the header has no 'end_header' before these numbers");
  }
}

double File::value(Type type) {
  if (format_ == Format::ascii) return text_.number();
  constexpr auto readers = std::to_array<double (*)(std::string_view&, bool)>(
      {take<std::int8_t>, take<std::uint8_t>, take<std::int16_t>, take<std::uint16_t>, take<std::int32_t>,
       take<std::uint32_t>, take<std::int64_t>, take<std::uint64_t>, take<float>, take<double>});
  return readers[static_cast<std::size_t>(type)](binary_, format_ == Format::big_endian);
}

void File::read_row(const Element& element, Row& row) {
  const bool ascii = format_ == Format::ascii;
  require(!ascii || text_.next_line(), "the file is cut short");
  for (std::size_t k = 0; k < row.size(); ++k) {
    const Property& property = element.properties[k];
    const double length = property.length_type ? value(*property.length_type) : 1;
    require(length >= 0 && length <= UINT32_MAX && length == std::floor(length),
            "a list cannot have {} items", length);
    require(ascii || length <= static_cast<double>(binary_.size()), "the file is cut short");
    row[k].clear();
    while (row[k].size() < static_cast<std::size_t>(length)) row[k].push_back(value(property.type));
  }
  require(!ascii || text_.rest_of_line().empty(), "the line has more numbers than the header declares");
}

void File::finish() {
  require(format_ == Format::ascii
              ? !text_.next_line()
              : binary_.find_first_not_of(std::string_view("\0\t\n\r ", 5)) == std::string_view::npos,
          "it has more data than its header declares");
}

}  // namespace gridstride::io::ply
