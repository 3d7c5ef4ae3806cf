/// Reads an array from a .npy file, or a variable from a .npz or NetCDF file.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/ranks.hpp"
#include "io/arrays/host_array.hpp"
#include "io/files/source.hpp"

namespace gridstride::io {

inline constexpr std::uint64_t max_array_bytes = std::uint64_t{1} << 40U;

struct StoredArray {
  /// The values, in C order. Integers and booleans become f64, and float16 becomes f32.
  HostArray values;
  /// The rounding errors of integers beyond 2^53 in f64, if there were any.
  std::optional<HostArray> remainders;
  bool whole_numbers = false;
  /// The shape of the whole array, even if `values` is only a part of it.
  Shape shape{};
  /// Only NetCDF has them.
  std::vector<Dimension> dimensions{};

  /// Sets one of the values to a 64-bit integer, and keeps what f64 loses of it.
  void set_integer(std::int64_t k, long double value);
  /// Keeps only a run of the elements, as one axis.
  void keep_only(Slab slab);
  /// Returns real values as coordinates. Integers too large for f64, such as timestamps in nanoseconds, are
  /// measured from the first, since their differences do fit.
  [[nodiscard]] Dimension as_coordinates() const;
  /// Returns a file's whole numbers exactly: as i64 if any is negative, and otherwise as u64.
  [[nodiscard]] HostArray integers() const;
};

/// Picks a run of an array's elements in C order, given how many it has.
using Share = std::function<Slab(std::int64_t)>;

/// What a user types for an array: a file, or FILE:VARIABLE. The name of a file that exists is never split.
struct ArrayName {
  explicit ArrayName(const std::filesystem::path& typed);

  /// The format goes by the file's ending.
  [[nodiscard]] bool is_npz() const;
  [[nodiscard]] bool is_netcdf() const;
  /// Returns the one of a file's `names` that is meant. A variable need not be named if it is the only one.
  [[nodiscard]] std::string among(const std::vector<std::string>& names) const;

  std::filesystem::path file;
  std::optional<std::string> variable;
};

/// With a `share`, it returns only that run, as one axis.
StoredArray read_array(const ArrayName& name, const Share& share = {});

}  // namespace gridstride::io
