#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <string_view>

namespace gridstride::io {

/// Returns the number with which `bytes` start. The caller has checked that there are enough of them.
template <class T>
T stored_number(std::string_view bytes, bool big_endian = false) {
  std::array<char, sizeof(T)> raw{};
  std::copy_n(bytes.begin(), sizeof(T), raw.begin());
  if (big_endian) std::ranges::reverse(raw);
  return std::bit_cast<T>(raw);
}

}  // namespace gridstride::io
