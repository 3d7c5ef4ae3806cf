/// A run of the probe, kept to compare later ones with. docs/probe.md has the format.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "io/machine_report.hpp"

namespace gridstride::io {

struct Baseline {
  std::string device;
  std::string machine;
  /// By experiment and label.
  std::map<std::pair<std::string, std::string>, Measurement> figures;
};

/// Whole or not at all.
void save_baseline(const std::filesystem::path& file, const ProbeRun& run);
Baseline load_baseline(const std::filesystem::path& file);

Comparison compare(const Baseline& baseline, const std::vector<Finding>& findings);

}  // namespace gridstride::io
