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
  /// The output times, rising to the end.
  std::vector<double> times;
  /// The times of the diagnostics, if they have a cadence of their own.
  std::vector<double> diagnostic_times;
  std::vector<FlowField> fields;
  /// The grid and the type in which the fields are written.
  std::array<std::int64_t, 2> output_points{};
  Element output_element = Element::f64;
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
  /// Returns the shape of a field on a grid. It has an axis of members or of layers only if there are
  /// several.
  [[nodiscard]] Shape shape(const std::array<std::int64_t, 2>& points) const;
  [[nodiscard]] Shape shape() const { return shape(problem.points); }
  /// Returns the times of both kinds, at all of which a run stops.
  [[nodiscard]] std::vector<double> stops() const;
};

/// Reads a job. If arrays are attached to `source` and all are f32, the precision defaults to f32.
FlowJob read_flow_job(const JobSource& source, const FlowOverrides& overrides = {});

}  // namespace gridstride::io
