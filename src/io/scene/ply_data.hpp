/// The syntax of a PLY file (Turk, 1994): a header that declares elements, and their rows as text or bytes.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/scene/model_text.hpp"

namespace gridstride::io::ply {

enum class Type { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

struct Property {
  /// The name is in lower case.
  std::string name;
  Type type;
  /// If the property is a list, this is the type of its length.
  std::optional<Type> length_type;
};

struct Element {
  std::string name;
  std::uint64_t count;
  std::vector<Property> properties;

  /// Returns the position of the first of these names that is a list, or a single value, as asked.
  [[nodiscard]] std::optional<std::size_t> find(std::initializer_list<std::string_view> names,
                                                bool list = false) const;
};

/// The values of each of a row's properties. A property that is not a list has one.
using Row = std::vector<std::vector<double>>;

class File {
 public:
  /// Reads the header. The bytes must outlive this object.
  explicit File(std::string_view bytes);

  std::vector<Element> elements;
  /// The images that `comment TextureFile` lines name.
  std::vector<std::string> textures;

  /// Calls `use` with each row of an element. Every element must be read, in order.
  template <class Use>
  void read(const Element& element, const Use& use) {
    Row row(element.properties.size());
    for (std::uint64_t k = 0; k < element.count && !row.empty(); ++k) {
      try {
        read_row(element, row);
        use(row);
      } catch (const InputError& error) {
        refuse("{}{} {} of {}: {}",
               format_ == Format::ascii ? fmt::format("line {}, ", text_.line_number()) : "",
               excerpt(element.name), k + 1, element.count, error.what());
      }
    }
  }

  /// Refuses data after the last element, since the header's counts must then be wrong.
  void finish();

 private:
  enum class Format { unknown, ascii, little_endian, big_endian };

  void read_header_line(const std::string& keyword);
  void read_row(const Element& element, Row& row);
  double value(Type type);

  WordReader text_;
  std::string_view binary_;
  Format format_ = Format::unknown;
};

}  // namespace gridstride::io::ply
