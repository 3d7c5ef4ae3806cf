#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "core/require.hpp"
#include "io/file.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gridstride::io {
namespace {

constexpr std::uintmax_t max_file_bytes = std::uintmax_t{16} << 30U;
constexpr std::size_t max_dimensions = 64;  // as in NumPy

template <class T>
double decode(const char* bytes, bool big_endian) {
  std::array<char, sizeof(T)> element{};
  std::copy_n(bytes, sizeof(T), element.begin());
  if (big_endian) std::ranges::reverse(element);
  return static_cast<double>(std::bit_cast<T>(element));
}

struct ElementType {
  std::string_view code;
  double (*decode)(const char*, bool);
};

constexpr auto element_types = std::to_array<ElementType>({{"f4", decode<float>},
                                                           {"f8", decode<double>},
                                                           {"i1", decode<std::int8_t>},
                                                           {"i2", decode<std::int16_t>},
                                                           {"i4", decode<std::int32_t>},
                                                           {"i8", decode<std::int64_t>},
                                                           {"u1", decode<std::uint8_t>},
                                                           {"u2", decode<std::uint16_t>},
                                                           {"u4", decode<std::uint32_t>},
                                                           {"u8", decode<std::uint64_t>}});

/// Removes the preamble and the header from the front of `bytes`, and returns the header.
std::string_view take_header(std::string_view& bytes) {
  require(bytes.size() >= 12 && bytes.starts_with("\x93NUMPY"), "this is not a NumPy .npy file");
  const int version = static_cast<unsigned char>(bytes[6]);
  require(version >= 1 && version <= 3, "its format version, {}, is unknown", version);
  const std::size_t start = version == 1 ? 10 : 12;
  const auto length = static_cast<std::size_t>(
      (version == 1 ? decode<std::uint16_t> : decode<std::uint32_t>)(&bytes[8], false));
  require(length <= bytes.size() - start, "it is cut short inside its header");
  const std::string_view header = bytes.substr(start, length);
  bytes.remove_prefix(start + length);
  return header;
}

/// In the header's dictionary, the text of `key`'s value between a character of `opening` and one of
/// `closing`.
std::string_view entry(std::string_view header, std::string_view key, std::string_view opening,
                       std::string_view closing) {
  const std::size_t first = header.find_first_of(opening, header.find(':', header.find(key)));
  require(first != std::string_view::npos, "its header has no {}", key);
  const std::string_view rest = header.substr(first + 1);
  return trim(rest.substr(0, rest.find_first_of(closing)));
}

std::vector<std::int64_t> parse_shape(std::string_view list) {
  std::vector<std::int64_t> shape;
  while (!trim(list).empty()) {
    const std::size_t comma = std::min(list.find(','), list.size() - 1);
    const auto extent = parse_count<std::uint64_t>("a dimension", list.substr(0, list.find(',')));
    require(shape.size() < max_dimensions && extent <= max_file_bytes, "its shape is too large");
    shape.push_back(static_cast<std::int64_t>(extent));
    list.remove_prefix(comma + 1);
  }
  return shape;
}

Array parse_npy(std::string_view bytes) {
  const std::string_view header = take_header(bytes);
  const std::string_view descr = entry(header, "descr", "'\"[", "'\"");
  const auto* const type =
      std::ranges::find(element_types, descr.substr(descr.empty() ? 0 : 1), &ElementType::code);
  require(type != element_types.end(), "its element type '{}' is not float32, float64 or an integer",
          excerpt(descr));
  const std::size_t element_bytes = type->code[1] - '0';
  const bool fortran_order = entry(header, "fortran_order", ":", ",}") == "True";

  Array array{.shape = parse_shape(entry(header, "shape", "(", ")")), .values = {}};
  auto promised = static_cast<double>(element_bytes);
  for (const std::int64_t extent : array.shape) promised *= static_cast<double>(extent);
  require(promised == static_cast<double>(bytes.size()),
          "its header promises {:.0f} bytes of data, but it has {}", promised, bytes.size());

  array.values.resize(bytes.size() / element_bytes);
  for (std::size_t stored = 0; stored < array.values.size(); ++stored) {
    std::size_t index = stored;
    if (fortran_order) {
      index = 0;
      std::size_t rest = stored;
      for (const std::size_t extent : array.shape) {
        index = (index * extent) + (rest % extent);
        rest /= extent;
      }
    }
    array.values[index] = type->decode(&bytes[stored * element_bytes], descr[0] == '>');
  }
  return array;
}

}  // namespace

Array read_npy(const std::filesystem::path& file) {
  const std::string bytes = read_bytes(file, max_file_bytes);
  return located(file.string(), [&] { return parse_npy(bytes); });
}

}  // namespace gridstride::io
