/// A run of the probe, kept to compare later ones with. docs/reference/probe.md has the format.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "io/machine/machine_report.hpp"

namespace gridstride::io {

struct Baseline {
  struct Figure : Measurement {
    /// How often the arrays were halved to fit. Figures from arrays of different sizes are not compared.
    int halvings = 0;
  };

  std::string device;
  std::string machine;
  std::string cpu;
  std::optional<std::string> driver;
  /// The figures, keyed by experiment and label.
  std::map<std::pair<std::string, std::string>, Figure> figures;

  [[nodiscard]] std::string hardware() const { return machine + " with " + cpu; }
};

/// Collects a run's speeds, leaving out the figures for which neither higher nor lower is better.
Baseline baseline_of(const ProbeRun& run);
/// Writes the file atomically: it appears whole or not at all.
void save_baseline(const std::filesystem::path& file, const Baseline& baseline);
Baseline load_baseline(const std::filesystem::path& file);

Comparison compare(const Baseline& baseline, const std::vector<Finding>& findings);

}  // namespace gridstride::io
