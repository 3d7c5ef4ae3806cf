/// NumPy's .npy files, in versions 1 to 3.
#pragma once

#include <filesystem>
#include <optional>

#include "io/host_array.hpp"

namespace gridstride::io {

struct NpyFile {
  /// In C order. Integers and booleans become f64, and float16 f32.
  HostArray values;
  /// What f64 lost of integers past 2^53, if it lost anything.
  std::optional<HostArray> remainders;
  /// It held integers or booleans.
  bool whole_numbers = false;
};

/// Takes either element order and either byte order, up to 1 TiB. The header must account for the file's size
/// exactly, which is checked before any memory is taken unless it is a pipe.
NpyFile read_npy(const std::filesystem::path& file);

/// Of reals or complex numbers in host memory. The file appears whole or not at all.
void write_npy(const std::filesystem::path& file, const ConstView& array);

}  // namespace gridstride::io
