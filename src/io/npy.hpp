/// NumPy's .npy files, in versions 1 to 3.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "gridstride/ranks.hpp"
#include "io/host_array.hpp"

namespace gridstride::io {

struct NpyFile {
  /// In C order. Integers and booleans become f64, and float16 f32.
  HostArray values;
  /// What f64 lost of integers past 2^53, if it lost anything.
  std::optional<HostArray> remainders;
  /// It held integers or booleans.
  bool whole_numbers = false;
  /// Of the whole array, even if `values` is a share of it.
  Shape shape{};
};

/// Picks a run of an array's elements in C order, given how many it has.
using Share = std::function<Slab(std::int64_t)>;

/// Takes either element order and either byte order, up to 1 TiB. The header must account for the file's size
/// exactly, which is checked before any memory is taken unless it is a pipe. With a `share` it
/// gives only that, as one axis, and of a file in C order it reads no more.
NpyFile read_npy(const std::filesystem::path& file, const Share& share = {});

/// Of reals or complex numbers in host memory. The file appears whole or not at all.
void write_npy(const std::filesystem::path& file, const ConstView& array);

}  // namespace gridstride::io
