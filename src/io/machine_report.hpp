/// What `devices`, `probe` and `bench` print. docs/probe.md describes each form.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/probe.hpp"
#include "io/reports.hpp"
#include "io/text/text_table.hpp"

namespace gridstride::io {

/// A figure that has moved from its baseline by more than the noise of both.
struct Change {
  std::string experiment;
  Measurement before;
  Measurement now;

  /// Above 1 where it has become slower.
  [[nodiscard]] double slowdown() const {
    return now.better == Better::higher ? before.value / now.value : now.value / before.value;
  }
};

struct Comparison {
  /// The figures that both runs have.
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
  /// Ctrl-C ended it.
  bool partial = false;

  /// The experiments', and then the solvers'.
  [[nodiscard]] std::vector<Finding> all_findings() const;
  /// Null on the CPU.
  [[nodiscard]] const GpuInfo* card() const;
};

struct Verdict {
  std::string summary;
  /// Each is a reason to doubt the machine.
  std::vector<std::string> doubts;
};
Verdict verdict_on(const ProbeRun& run);

std::string devices_report(Format format, const Devices& devices);
/// Names and values.
Rows gpu_rows(const GpuInfo& gpu);
Rows cpu_rows(const CpuInfo& cpu);

std::string experiments_report(Format format);
std::string probe_report(Format format, const ProbeRun& run);
std::string html_report(const ProbeRun& run);

/// What the table and the page share. The first row is the header.
Rows figure_rows(const Finding& finding);
Rows speed_rows(const BenchResult& bench);
Rows change_rows(const Comparison& comparison);
/// The names of what did not apply, by reason.
std::map<std::string, std::string> left_out(const ProbeRun& run);
std::string question_of(const Finding& finding);
std::string ceilings_line(const Rates& ceilings);
std::string comparison_line(const Comparison& comparison);

}  // namespace gridstride::io
