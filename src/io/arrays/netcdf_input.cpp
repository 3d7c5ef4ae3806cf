#include "io/arrays/netcdf_input.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/require.hpp"
#include "core/views.hpp"
#include "gridstride/derivative.hpp"
#include "io/arrays/netcdf_library.hpp"
#include "io/files/file.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

void check_read(int status) {
  require(status == NC_NOERR, "cannot read it as NetCDF: {}", GS_NETCDF(nc_strerror)(status));
}

bool is_number_type(nc_type type) {
  return type >= NC_BYTE && type <= NC_UINT64 && type != NC_CHAR;
}

double bytes_in(int file, nc_type type, const Shape& shape) {
  std::size_t each = 0;
  check_read(GS_NETCDF(nc_inq_type)(file, type, nullptr, &each));
  auto bytes = static_cast<double>(each);
  for (const std::int64_t extent : shape) bytes *= static_cast<double>(extent);
  return bytes;
}

/// Takes over an open file, and closes it with the last copy.
std::shared_ptr<int> owning_netcdf(int id) {
  return {new int(id), [](const int* own) {
            GS_NETCDF(nc_close)(*own);
            delete own;
          }};
}

}  // namespace

NetcdfInput::NetcdfInput(const std::filesystem::path& file) {
  const auto size = InputFile(file).left();
  require(size.has_value(), "NetCDF must be read from a plain file");
  int id = 0;
  // The path is made canonical, so that the library never takes it for a URL.
  check_read(GS_NETCDF(nc_open)(std::filesystem::canonical(file).c_str(), NC_NOWRITE, &id));
  id_ = owning_netcdf(id);
  int count = 0;
  int format = 0;
  check_read(GS_NETCDF(nc_inq_nvars)(id, &count));
  check_read(GS_NETCDF(nc_inq_format)(id, &format));
  for (int k = 0; k < count; ++k) {
    if (const Variable variable = inquire(k); is_number_type(variable.type)) variables_.push_back(variable);
  }
  if (format != NC_FORMAT_NETCDF4 && format != NC_FORMAT_NETCDF4_CLASSIC)
    require_whole(file, size.value_or(0));
}

/// In the classic formats, the library gives zeros for whatever lies past the end, and does not say where a
/// variable lies. So each one's last value is also read from a view of the file that goes on in ones.
void NetcdfInput::require_whole(const std::filesystem::path& file, std::size_t bytes) const {
  const std::size_t padded = bytes + (std::size_t{1} << 16U);  // the library reads a header in blocks
  const auto unmap = [padded](void* start) { munmap(start, padded); };
  const std::unique_ptr<void, decltype(unmap)> view(
      mmap(nullptr, padded, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
      unmap);
  const std::unique_ptr<std::FILE, CloseFile> stream(std::fopen(file.c_str(), "rb"));
  require(stream && view.get() != MAP_FAILED &&
              mmap(view.get(), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                   fileno(stream.get()), 0) != MAP_FAILED,
          "cannot map it into memory");
  std::fill_n(static_cast<char*>(view.get()) + bytes, padded - bytes, 1);
  int id = 0;
  require(GS_NETCDF(nc_open_mem)("view", NC_NOWRITE, padded, view.get(), &id) == NC_NOERR, "it is cut short");
  const auto closes = owning_netcdf(id);
  for (const Variable& variable : variables_) {
    if (std::ranges::count(variable.shape, 0) > 0) continue;
    std::vector<std::size_t> last(variable.shape.size() + 1);
    std::ranges::transform(variable.shape, last.begin(), [](std::int64_t extent) { return extent - 1; });
    std::array<std::uint64_t, 2> values{};
    require(GS_NETCDF(nc_get_var1)(id, variable.id, last.data(), values.data()) == NC_NOERR &&
                GS_NETCDF(nc_get_var1)(*id_, variable.id, last.data(), &values[1]) == NC_NOERR &&
                values[0] == values[1],
            "it is cut short, before the end of '{}'", excerpt(variable.name));
  }
}

NetcdfInput::Variable NetcdfInput::inquire(int id) const {
  std::array<char, NC_MAX_NAME + 1> name{};
  std::array<int, NC_MAX_VAR_DIMS> axes{};
  int rank = 0;
  nc_type type = 0;
  check_read(GS_NETCDF(nc_inq_varndims)(*id_, id, &rank));
  require(rank <= max_rank, "a variable has more than the limit of {} axes", max_rank);
  check_read(GS_NETCDF(nc_inq_var)(*id_, id, name.data(), &type, nullptr, axes.data(), nullptr));
  Variable variable{name.data(), id, type, {}, {}};
  for (int k = 0; k < rank; ++k) {
    std::size_t length = 0;
    check_read(GS_NETCDF(nc_inq_dim)(*id_, axes[k], name.data(), &length));
    variable.axes.emplace_back(name.data());
    variable.shape.push_back(static_cast<std::int64_t>(length));
  }
  return variable;
}

bool NetcdfInput::has(const std::string& variable) const {
  return std::ranges::count(variables_, variable, &Variable::name) > 0;
}

const NetcdfInput::Variable& NetcdfInput::named(const std::string& name) const {
  return *std::ranges::find(variables_, name, &Variable::name);
}

std::string NetcdfInput::variable_of(const ArrayName& name) const {
  std::vector<std::string> names;
  for (const Variable& variable : variables_) {
    const bool is_coordinate = variable.axes.empty() || variable.axes == std::vector{variable.name};
    if (!is_coordinate || variable.name == name.variable) names.push_back(variable.name);
  }
  int groups = 0;
  check_read(GS_NETCDF(nc_inq_grps)(*id_, &groups, nullptr));
  require(groups == 0 || (name.variable && has(*name.variable)),
          "it has groups, and only a variable outside them can be read, by its name");
  return name.among(names);
}

std::vector<Dimension> NetcdfInput::dimensions_of(const std::string& variable) const {
  std::vector<Dimension> dimensions;
  for (const std::string& axis : named(variable).axes) {
    Dimension& own = dimensions.emplace_back(Dimension{axis, {}});
    if (!has(axis) || named(axis).axes != std::vector{axis}) continue;
    const StoredArray stored = values_of(named(axis), {});
    own = stored.as_coordinates();
    own.name = axis;
    std::vector<double>& places = own.coordinates;
    const auto step = stored.values.element == Element::f32 ? even_spacing(places) : std::nullopt;
    for (std::size_t k = 0; step && k < places.size(); ++k)
      places[k] = places[0] + (static_cast<double>(k) * *step);
  }
  return dimensions;
}

StoredArray NetcdfInput::read(const ArrayName& name, std::optional<std::size_t> record) const {
  const std::string variable = variable_of(name);
  StoredArray array = values_of(named(variable), record);
  array.dimensions = dimensions_of(variable);
  if (record) array.dimensions.erase(array.dimensions.begin());
  return array;
}

std::vector<double> NetcdfInput::attribute(const Variable& variable, const char* name) const {
  std::size_t length = 0;
  if (GS_NETCDF(nc_inq_attlen)(*id_, variable.id, name, &length) != NC_NOERR) return {};
  std::vector<double> values(length);
  require(GS_NETCDF(nc_get_att_double)(*id_, variable.id, name, values.data()) == NC_NOERR,
          "the {} of '{}' is not a number", name, excerpt(variable.name));
  return values;
}

StoredArray NetcdfInput::values_of(const Variable& variable, std::optional<std::size_t> record) const {
  Shape shape = variable.shape;
  std::vector<std::size_t> start(shape.size() + 1);
  std::vector<std::size_t> count(shape.begin(), shape.end());
  if (record) {
    start[0] = *record;
    count[0] = 1;
    shape.erase(shape.begin());
  }
  require(bytes_in(*id_, variable.type, shape) <= max_array_bytes, "'{}' is larger than the limit of 1 TiB",
          excerpt(variable.name));
  const bool is_f32 = variable.type == NC_FLOAT;
  StoredArray array{HostArray(is_f32 ? Element::f32 : Element::f64, shape),
                    {},
                    !is_f32 && variable.type != NC_DOUBLE,
                    shape};
  if (is_f32) {
    check_read(GS_NETCDF(nc_get_vara)(*id_, variable.id, start.data(), count.data(), array.values.data));
  } else if (variable.type == NC_INT64 || variable.type == NC_UINT64) {
    std::vector<std::uint64_t> words(array.values.size());
    check_read(GS_NETCDF(nc_get_vara)(*id_, variable.id, start.data(), count.data(), words.data()));
    for (std::int64_t k = 0; const std::uint64_t word : words)
      array.set_integer(
          k++, variable.type == NC_UINT64 ? word : static_cast<long double>(static_cast<std::int64_t>(word)));
  } else {
    check_read(GS_NETCDF(nc_get_vara_double)(*id_, variable.id, start.data(), count.data(),
                                             array.values.as<double>()));
  }
  unpack(variable, array);
  return array;
}

/// By the conventions it has the variable's own type. One of another type is in unpacked units, and is passed
/// over.
std::array<double, 2> NetcdfInput::valid_range(const Variable& variable) const {
  const bool is_packed =
      !attribute(variable, "scale_factor").empty() || !attribute(variable, "add_offset").empty();
  const auto bound = [&](const char* name, std::size_t place, double otherwise) -> double {
    nc_type type = 0;
    if (GS_NETCDF(nc_inq_atttype)(*id_, variable.id, name, &type) != NC_NOERR || !is_number_type(type) ||
        (is_packed && type != variable.type))
      return otherwise;
    const std::vector<double> values = attribute(variable, name);
    if (place >= values.size()) return otherwise;
    return variable.type == NC_FLOAT ? static_cast<float>(values[place]) : values[place];
  };
  return {bound("valid_min", 0, bound("valid_range", 0, -HUGE_VAL)),
          bound("valid_max", 0, bound("valid_range", 1, HUGE_VAL))};
}

void NetcdfInput::unpack(const Variable& variable, StoredArray& array) const {
  std::vector<double> missing = attribute(variable, "_FillValue");
  if (missing.empty() && !array.whole_numbers) missing.push_back(NC_FILL_DOUBLE);
  std::ranges::copy(attribute(variable, "missing_value"), std::back_inserter(missing));
  const std::vector<double> scale = attribute(variable, "scale_factor");
  const std::vector<double> offset = attribute(variable, "add_offset");
  const std::array<double, 2> range = valid_range(variable);
  // The classic formats store an unsigned integer as a signed one, and say so in an attribute.
  std::size_t length = 0;
  const bool is_unsigned = array.whole_numbers &&
                           GS_NETCDF(nc_inq_attlen)(*id_, variable.id, "_Unsigned", &length) == NC_NOERR &&
                           length == std::string_view("true").size();
  const double wrap = is_unsigned ? std::exp2(8 * bytes_in(*id_, variable.type, {})) : 0;
  if (!scale.empty() || !offset.empty()) {
    array.whole_numbers = false;
    array.remainders.reset();
  }
  with_real(array.values.element, [&]<class Real>() {
    for (Real& value : std::span(array.values.as<Real>(), array.values.size())) {
      if ((!is_unsigned && (value < range[0] || value > range[1])) ||
          std::ranges::any_of(missing, [&](double mark) { return static_cast<Real>(mark) == value; })) {
        value = NAN;
        array.whole_numbers = false;
      }
      if (value < 0) value += static_cast<Real>(wrap);
      if (!scale.empty()) value = static_cast<Real>(value * scale[0]);
      if (!offset.empty()) value = static_cast<Real>(value + offset[0]);
    }
  });
}

}  // namespace gridstride::io
