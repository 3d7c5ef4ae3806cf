/// A change of format needs a new version and a reader for the old. A label that changes its meaning needs a
/// new name.
#include "io/baseline.hpp"

#include <cmath>

#include "core/require.hpp"
#include "io/json.hpp"

namespace gridstride::io {
namespace {

constexpr StoredFormat baseline_format{"gridstride-baseline", 1, "a baseline that `gridstride probe` saved"};

}  // namespace

void save_baseline(const std::filesystem::path& file, const ProbeRun& run) {
  Json figures = Json::array();
  for (const Finding& finding : run.all_findings()) {
    for (const Measurement& m : finding.measurements) {
      if (m.better == Better::neither) continue;
      figures.push_back({{"experiment", finding.name},
                         {"label", m.label},
                         {"value", m.value},
                         {"spread", m.spread},
                         {"unit", m.unit}});
    }
  }
  save_json(file, baseline_format,
            {{"gridstride", version()},
             {"device", run.run.device},
             {"machine", run.run.machine},
             {"driver", or_null(run.devices.driver)},
             {"cpu", run.devices.cpu.name},
             {"figures", figures}});
}

Baseline load_baseline(const std::filesystem::path& file) {
  Baseline baseline;
  load_json(file, baseline_format, [&](const Json& saved) {
    baseline = {saved.at("device"), saved.at("machine"), {}};
    for (const Json& figure : saved.at("figures")) {
      const Measurement m{figure.at("label"), figure.at("value"), figure.at("spread"), figure.at("unit")};
      require(m.value > 0 && m.spread >= 0, "'{}' has a value or a spread that no run could give",
              excerpt(m.label));
      baseline.figures[{figure.at("experiment"), m.label}] = m;
    }
  });
  return baseline;
}

Comparison compare(const Baseline& baseline, const std::vector<Finding>& findings) {
  Comparison comparison;
  for (const Finding& finding : findings) {
    for (const Measurement& now : finding.measurements) {
      const auto found = baseline.figures.find({finding.name, now.label});
      if (found == baseline.figures.end() || found->second.unit != now.unit || now.better == Better::neither)
        continue;
      const Change change{finding.name, found->second, now};
      // Runs differ by more than their own repeats do, so there is a floor.
      const double noise = 1.1 + (2 * std::hypot(change.before.spread, now.spread));
      ++comparison.compared;
      if (change.slowdown() > noise) comparison.slower.push_back(change);
      if (change.slowdown() < 1 / noise) comparison.faster.push_back(change);
    }
  }
  return comparison;
}

}  // namespace gridstride::io
