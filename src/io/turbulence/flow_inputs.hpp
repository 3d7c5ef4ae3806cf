/// The fields that a flow's job takes from files and arrays.
#pragma once

#include "io/arrays/array_file.hpp"
#include "io/jobs/toml_table.hpp"
#include "io/turbulence/flow_job.hpp"

namespace gridstride::io {

/// The first field that it reads settles whatever the job leaves open of the points, the size and the
/// members.
class FlowInputs {
 public:
  FlowInputs(FlowJob& job, bool has_size) : job_(job), has_size_(has_size) {}

  /// Reads [initial]'s `file`, or its `u` and `v`.
  void read_start(const TomlTable& section);
  /// Reads a field that may differ by member and layer. In a NetCDF file, it is `variable` unless the job
  /// names another.
  ConstView read_state(const TomlTable& section, std::string_view key, const std::string& variable);
  /// Reads a field that is [y, x].
  ConstView read_steady(const TomlTable& section, std::string_view key);

 private:
  ConstView read(const TomlTable& section, std::string_view key, const std::optional<std::string>& variable);
  HostArray read_file(const TomlTable& section, ArrayName name, const std::optional<std::string>& variable);
  void follow_dimensions(const std::vector<Dimension>& dimensions);
  void follow_points(const Shape& shape);
  void follow_planes(ConstView& field, bool by_planes);

  FlowJob& job_;
  bool has_size_;
  /// The names of y and x, and their lengths, in the first field that has them.
  std::array<std::string, 2> axis_names_;
  std::array<std::optional<double>, 2> lengths_;
  /// The time last chosen in each file, which also serves a later field from it.
  std::map<std::filesystem::path, std::optional<double>> times_;
};

}  // namespace gridstride::io
