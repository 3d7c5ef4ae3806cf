#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/flow.hpp"
#include "io/arrays/host_array.hpp"
#include "io/files/source.hpp"

namespace gridstride::io {

struct FlowOverrides {
  std::optional<Precision> precision{};
  std::optional<double> end{};
  std::optional<std::uint64_t> seed{};
  std::optional<std::int64_t> members{};
  /// This is set on ranks other than 0, whose fields have a type and a shape but no values.
  bool shapes_only = false;
};

struct FlowJob {
  FlowProblem problem;
  FlowStart start;
  /// The output times, rising from 0 to the end.
  std::vector<double> times;
  std::vector<FlowField> fields;
  double checkpoint_seconds = 60;
  std::string text;
  /// Every file that was read, the job first.
  std::vector<std::filesystem::path> sources;
  bool shapes_only = false;
  /// The arrays that the views in `problem` and `start` point to.
  std::vector<HostArray> arrays;

  [[nodiscard]] Element element() const {
    return problem.precision == Precision::f32 ? Element::f32 : Element::f64;
  }
  /// Returns the shape of a field. Only an ensemble has an axis of members.
  [[nodiscard]] Shape shape() const;
};

/// Reads a job. If arrays are attached to `source` and all are f32, the precision defaults to f32.
FlowJob read_flow_job(const JobSource& source, const FlowOverrides& overrides = {});

}  // namespace gridstride::io
