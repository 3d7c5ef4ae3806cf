#include "io/arrays/npy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>

#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/parallel.hpp"
#include "io/files/file.hpp"
#include "io/files/stored_number.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = 65535;

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10U) % 32;
    const int fraction = bits % 1024;
    const float special = fraction == 0 ? HUGE_VALF : NAN;
    const float size =
        std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1024 : 0)), std::max(exponent, 1) - 25);
    return std::copysign(exponent == 31 ? special : size, bits >= 32768 ? -1.0F : 1.0F);
  }
};

struct Bool {
  std::uint8_t byte;

  explicit operator double() const { return byte != 0 ? 1 : 0; }
};

/// Decodes `bytes` into the array's reals, from index `first` on. A complex number counts as two.
template <class Stored, class Real>
void decode(std::string_view bytes, bool big_endian, std::int64_t first, StoredArray& file) {
  for (std::int64_t k = first; !bytes.empty(); ++k, bytes.remove_prefix(sizeof(Stored))) {
    const auto value = stored_number<Stored>(bytes, big_endian);
    if constexpr (std::is_integral_v<Stored> && sizeof(Stored) == 8) {
      file.set_integer(k, value);
    } else {
      file.values.as<Real>()[k] = static_cast<Real>(value);
    }
  }
}

struct StoredType {
  std::string_view code;
  std::size_t bytes;
  Element element;
  void (*decode)(std::string_view, bool, std::int64_t, StoredArray&);
};

constexpr auto stored_types =
    std::to_array<StoredType>({{"f4", 4, Element::f32, decode<float, float>},
                               {"f8", 8, Element::f64, decode<double, double>},
                               {"c8", 8, Element::c64, decode<float, float>},
                               {"c16", 16, Element::c128, decode<double, double>},
                               {"f2", 2, Element::f32, decode<Half, float>},
                               {"b1", 1, Element::f64, decode<Bool, double>},
                               {"i1", 1, Element::f64, decode<std::int8_t, double>},
                               {"i2", 2, Element::f64, decode<std::int16_t, double>},
                               {"i4", 4, Element::f64, decode<std::int32_t, double>},
                               {"i8", 8, Element::f64, decode<std::int64_t, double>},
                               {"u1", 1, Element::f64, decode<std::uint8_t, double>},
                               {"u2", 2, Element::f64, decode<std::uint16_t, double>},
                               {"u4", 4, Element::f64, decode<std::uint32_t, double>},
                               {"u8", 8, Element::f64, decode<std::uint64_t, double>}});

std::string read_header(InputFile& file) {
  const std::string start(file.read(8));
  require(!start.starts_with("PK"), "this is a .npz archive, so its name must end in .npz");
  require(start.size() == 8 && start.starts_with(magic),
          "this is not a NumPy .npy file, as numpy.save writes");
  const int version = static_cast<unsigned char>(start[6]);
  require(version >= 1 && version <= 3, "its format version, {}, is unknown", version);
  const auto read = [&](std::size_t count) {
    std::string bytes(file.read(count));
    require(bytes.size() == count, "it is cut short inside its header");
    return bytes;
  };
  const std::size_t length = version == 1 ? stored_number<std::uint16_t>(read(2), false)
                                          : stored_number<std::uint32_t>(read(4), false);
  require(length <= max_header_bytes, "its header claims {} bytes; the limit is {}", length,
          max_header_bytes);
  return read(length);
}

/// Returns the text of `key`'s value in the header's dictionary, between a character of `opening` and one of
/// `closing`.
std::string_view entry(std::string_view header, std::string_view key, std::string_view opening,
                       std::string_view closing) {
  const std::size_t first = header.find_first_of(opening, header.find(':', header.find(key)));
  const std::size_t last = first < header.size() ? header.find_first_of(closing, first + 1) : first;
  require(last != std::string_view::npos, "its header has no {}", key);
  return trim(header.substr(first + 1, last - first - 1));
}

Shape parse_shape(std::string_view list) {
  Shape shape;
  while (!trim(list).empty()) {
    std::string_view text = trim(list.substr(0, list.find(',')));
    if (text.ends_with('L')) text.remove_suffix(1);  // as Python 2 wrote it
    const auto extent = parse_count<std::uint64_t>("a dimension", text);
    require(shape.size() < max_rank, "it has more than the limit of {} axes", max_rank);
    require(extent <= max_array_bytes, "its shape is too large");
    shape.push_back(static_cast<std::int64_t>(extent));
    list.remove_prefix(std::min(list.find(','), list.size() - 1) + 1);
  }
  return shape;
}

HostArray reversed_axes(const HostArray& array) {
  HostArray turned(array.element, Shape(array.shape.rbegin(), array.shape.rend()));
  Context cpu = Context::cpu(1);
  transpose(cpu, array, turned);
  return turned;
}

}  // namespace

StoredArray read_npy(InputFile& file, const Share& share) {
  const std::string header = read_header(file);
  const std::string_view descr = entry(header, "descr", "'\"[", "'\"");
  const auto* const type = std::ranges::find(
      stored_types, descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size())), &StoredType::code);
  require(type != stored_types.end(),
          "its element type '{}' is not a plain real, complex or integer type of at most 64 bits",
          excerpt(descr.starts_with('(') ? "a record" : descr));
  const std::string_view fortran = entry(header, "fortran_order", ":", ",}");
  require(fortran == "True" || fortran == "False", "its header's fortran_order is '{}'", excerpt(fortran));
  Shape shape = parse_shape(entry(header, "shape", "(", ")"));

  auto promised = static_cast<double>(type->bytes);
  for (const std::int64_t extent : shape) promised *= static_cast<double>(extent);
  const auto require_bytes = [&](std::uintmax_t found) {
    require(promised == static_cast<double>(found), "its header promises {:.0f} bytes of data, but it has {}",
            promised, found);
  };
  if (const auto left = file.left()) require_bytes(*left);
  require(promised <= max_array_bytes, "its header promises {:.0f} bytes of data; the limit is 1 TiB",
          promised);

  const Slab wanted = share ? share(count_of(shape)) : Slab{};
  const bool turns = fortran == "True" && shape.size() > 1;
  const bool seeks = share && (!turns || wanted.count == 0);
  const Shape stored = turns ? Shape(shape.rbegin(), shape.rend()) : shape;
  StoredArray read{HostArray(type->element, seeks ? Shape{wanted.count} : stored),
                   {},
                   type->code[0] != 'f' && type->code[0] != 'c',
                   shape};
  if (seeks) file.skip(wanted.first * type->bytes);
  const std::size_t real_bytes = type->bytes / (is_real(type->element) ? 1 : 2);
  for (std::size_t done = 0, all = read.values.size() * type->bytes; done < all;) {
    const std::size_t piece = std::min<std::size_t>(all - done, 1U << 18U);
    const std::string_view bytes = file.read(piece);
    if (bytes.size() < piece) require_bytes(done + bytes.size());
    type->decode(bytes, descr[0] == '>', static_cast<std::int64_t>(done / real_bytes), read);
    done += piece;
  }
  if (seeks) return read;
  require(file.read(1).empty(), "it goes on after the {:.0f} bytes of data that its header promises",
          promised);
  if (turns) {
    read.values = reversed_axes(read.values);
    if (read.remainders) read.remainders = reversed_axes(*read.remainders);
    if (share) read.keep_only(wanted);
  }
  return read;
}

void write_npy(const std::filesystem::path& file, const ConstView& array) {
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': {}, }}",
                                   std::ranges::find(stored_types, array.element, &StoredType::element)->code,
                                   shape_text(array.shape));
  header.append(63 - ((header.size() + 10) % 64), ' ') += '\n';  // so that the data is aligned
  const std::array<char, 4> version_and_length{1, 0, static_cast<char>(header.size() % 256),
                                               static_cast<char>(header.size() / 256)};
  write_whole(file, {magic, {version_and_length.data(), 4}, header, {array.as<char>(), array.bytes()}});
}

}  // namespace gridstride::io
