#include "core/figures.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace gridstride {

std::string figure(double value) {
  const double size = std::abs(value);
  if (!std::isnormal(size) || size < 1e-4 || size >= 1e15) return fmt::format("{:.3g}", value);
  if (size >= 99.95) return fmt::format("{}{}", value < 0 ? "-" : "", fmt::group_digits(std::llround(size)));
  return fmt::format("{:.{}f}", value, 2 - static_cast<int>(std::floor(std::log10(size * 1.0005))));
}

std::string size_text(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:g} {}", std::round(10 * bytes) / 10, units[unit]);
}

}  // namespace gridstride
