/// NumPy's .npy files, in versions 1 to 3.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "gridstride/ranks.hpp"
#include "io/arrays/host_array.hpp"

namespace gridstride::io {

struct NpyFile {
  /// The values, in C order. Integers and booleans become f64, and float16 becomes f32.
  HostArray values;
  /// The rounding errors of integers beyond 2^53 in f64, if there were any.
  std::optional<HostArray> remainders;
  bool whole_numbers = false;
  /// The shape of the whole array, even if `values` is only a part of it.
  Shape shape{};

  /// Returns a file's whole numbers exactly: as i64 if any is negative, and otherwise as u64.
  [[nodiscard]] HostArray integers() const;
};

/// Picks a run of an array's elements in C order, given how many it has.
using Share = std::function<Slab(std::int64_t)>;

/// Reads a file of up to 1 TiB, in C or Fortran order and either byte order. The header must match the file's
/// size exactly, which is checked before any memory is taken unless it is a pipe. With a `share`, it returns
/// only that run, as one axis, and reads no more than that from a file in C order.
NpyFile read_npy(const std::filesystem::path& file, const Share& share = {});

/// Writes an array of reals or complex numbers in host memory. The file appears whole or not at all.
void write_npy(const std::filesystem::path& file, const ConstView& array);

}  // namespace gridstride::io
