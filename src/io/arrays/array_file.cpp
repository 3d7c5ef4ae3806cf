#include "io/arrays/array_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "io/arrays/netcdf_input.hpp"
#include "io/arrays/npy.hpp"
#include "io/text/strings.hpp"

namespace gridstride::io {
namespace {

HostArray part_of(const HostArray& array, Slab slab) {
  HostArray part(array.element, {slab.count});
  std::copy_n(array.part(slab.first, slab.count).as<std::byte>(), part.bytes(), part.as<std::byte>());
  return part;
}

}  // namespace

void StoredArray::set_integer(std::int64_t k, long double value) {
  const double rounded = values.as<double>()[k] = static_cast<double>(value);
  if (value == rounded) return;
  if (!remainders) remainders.emplace(Element::f64, values.shape);
  remainders->as<double>()[k] = static_cast<double>(value - rounded);
}

void StoredArray::keep_only(Slab slab) {
  values = part_of(values, slab);
  if (remainders) remainders = part_of(*remainders, slab);
}

Dimension StoredArray::as_coordinates() const {
  const HostArray wide = converted(values, Element::f64);
  Dimension axis{"", {wide.as<double>(), wide.as<double>() + wide.size()}};
  if (!remainders) return axis;
  axis.origin = axis.coordinates[0];
  for (std::size_t k = 0; k < axis.coordinates.size(); ++k)
    axis.coordinates[k] = axis.coordinates[k] - axis.origin + remainders->as<double>()[k];
  return axis;
}

HostArray StoredArray::integers() const {
  const std::span rounded(values.as<double>(), values.size());
  const bool is_signed = std::ranges::any_of(rounded, [](double value) { return value < 0; });
  HostArray exact(is_signed ? Element::i64 : Element::u64, values.shape);
  auto* const words = static_cast<std::uint64_t*>(exact.data);
  for (std::size_t k = 0; k < rounded.size(); ++k) {
    // The largest u64 round up to 2^64, which wraps to 0 before their remainder is added.
    const double size = std::abs(rounded[k]);
    const std::uint64_t magnitude = size < 0x1p64 ? static_cast<std::uint64_t>(size) : 0;
    const auto remainder = static_cast<std::int64_t>(remainders ? remainders->as<double>()[k] : 0);
    words[k] = (rounded[k] < 0 ? 0 - magnitude : magnitude) + static_cast<std::uint64_t>(remainder);
  }
  return exact;
}

ArrayName::ArrayName(const std::filesystem::path& typed) : file(typed) {
  std::error_code absent;
  if (std::filesystem::exists(typed, absent)) return;
  const std::string text = typed.string();
  const std::size_t colon = text.rfind(':');
  if (colon == std::string::npos) return;
  file = text.substr(0, colon);
  if (is_npz() || is_netcdf()) {
    variable = text.substr(colon + 1);
  } else {
    file = typed;
  }
}

bool ArrayName::is_npz() const {
  return normalized(file.extension().string()) == ".npz";
}

bool ArrayName::is_netcdf() const {
  const std::string ending = normalized(file.extension().string());
  return ending == ".nc" || ending == ".nc4" || ending == ".cdf" || ending == ".netcdf";
}

std::string ArrayName::among(const std::vector<std::string>& names) const {
  require(!names.empty(), "it holds no array");
  if (variable ? std::ranges::count(names, *variable) > 0 : names.size() == 1)
    return variable.value_or(names[0]);
  std::vector<std::string> shown(std::min<std::size_t>(names.size(), 40));
  std::ranges::transform(names.begin(), names.begin() + std::ssize(shown), shown.begin(),
                         [](const std::string& name) { return excerpt(name); });
  if (shown.size() < names.size()) shown.emplace_back("and others");
  require(!variable, "it has no array '{}'; it has {}", excerpt(variable.value_or("")),
          fmt::join(shown, ", "));
  refuse("it holds {}; name one, as in {}:{}", fmt::join(shown, ", "), file.filename().string(), shown[0]);
}

StoredArray read_array(const ArrayName& name, const Share& share) {
  return located(name.file.string(), [&] {
    if (!name.is_npz() && !name.is_netcdf()) {
      InputFile input(name.file);
      return read_npy(input, share);
    }
    StoredArray array = name.is_npz() ? read_npz(name) : NetcdfInput(name.file).read(name);
    if (share) array.keep_only(share(array.values.size()));
    return array;
  });
}

}  // namespace gridstride::io
