#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace gridstride::io {

struct Array {
  std::vector<std::int64_t> shape;
  /// In C order.
  std::vector<double> values;
};

/// Reads a NumPy file of f32, f64 or integers, in either element order and either byte order, up to 16 GiB.
/// The header must account for the file's size exactly.
Array read_npy(const std::filesystem::path& file);

}  // namespace gridstride::io
