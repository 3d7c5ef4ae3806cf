#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/flow.hpp"
#include "io/host_array.hpp"
#include "io/source.hpp"

namespace gridstride::io {

/// What flags may set in place of the job.
struct FlowOverrides {
  std::optional<Precision> precision{};
  std::optional<double> end{};
  std::optional<std::uint64_t> seed{};
  std::optional<std::int64_t> members{};
  /// For ranks other than the first, whose fields have a type and a shape but no values.
  bool shapes_only = false;
};

struct FlowJob {
  FlowProblem problem;
  FlowStart start;
  /// Of output, rising from 0 to the end.
  std::vector<double> times;
  std::vector<FlowField> fields;
  double checkpoint_seconds = 60;
  std::string text;
  /// Every file that was read, the job first.
  std::vector<std::filesystem::path> sources;
  bool shapes_only = false;
  /// What the views show.
  std::vector<HostArray> arrays;

  [[nodiscard]] Element element() const {
    return problem.precision == Precision::f32 ? Element::f32 : Element::f64;
  }
  /// Of a field. Only an ensemble has an axis of members.
  [[nodiscard]] Shape shape() const;
};

/// Attached arrays that are all f32 make that the default precision.
FlowJob read_flow_job(const JobSource& source, const FlowOverrides& overrides = {});

}  // namespace gridstride::io
