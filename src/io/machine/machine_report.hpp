/// What `devices`, `probe` and `bench` print. docs/reference/probe.md describes each form.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/probe.hpp"
#include "io/reports/reports.hpp"
#include "io/text/text_table.hpp"

namespace gridstride::io {

/// A figure that has moved from its baseline by more than the noise of both.
struct Change {
  std::string experiment;
  Measurement before;
  Measurement now;

  /// Returns a ratio that is above 1 if the figure has become slower.
  [[nodiscard]] double slowdown() const {
    return now.better == Better::higher ? before.value / now.value : now.value / before.value;
  }
};

struct Comparison {
  int compared = 0;
  std::vector<Change> slower;
  std::vector<Change> faster;
};

struct ProbeRun {
  ArrayRun run;
  ProbeOptions options;
  Devices devices;
  std::vector<Finding> findings{};
  std::optional<BenchResult> bench{};
  std::optional<Comparison> comparison{};
  /// Whether Ctrl-C ended the run early.
  bool partial = false;

  /// Returns the findings of the experiments, and then those of the solvers.
  [[nodiscard]] std::vector<Finding> all_findings() const;
  /// Returns the GPU that was measured, or null on the CPU.
  [[nodiscard]] const GpuInfo* card() const;
};

struct Verdict {
  std::string summary;
  /// The reasons to suspect that the machine is unhealthy.
  std::vector<std::string> doubts;
};
Verdict verdict_on(const ProbeRun& run);

std::string devices_report(Format format, const Devices& devices);
Rows gpu_rows(const GpuInfo& gpu);
Rows cpu_rows(const CpuInfo& cpu);

std::string experiments_report(Format format);
std::string probe_report(Format format, const ProbeRun& run);
std::string html_report(const ProbeRun& run);

/// These build the rows that the text and HTML reports share. The first row is the header.
Rows figure_rows(const Finding& finding);
Rows speed_rows(const BenchResult& bench);
Rows change_rows(const Comparison& comparison);
/// Returns the names of the experiments that did not apply, keyed by the reason.
std::map<std::string, std::string> left_out(const ProbeRun& run);
std::string question_of(const Finding& finding);
std::string ceilings_line(const Rates& ceilings);
std::string comparison_line(const Comparison& comparison);

}  // namespace gridstride::io
