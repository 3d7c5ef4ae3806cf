/// A change of format needs a new version and a reader for the old. A label whose meaning changes needs a new
/// name.
#include "io/machine/baseline.hpp"

#include <cmath>

#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {
namespace {

constexpr StoredFormat baseline_format{"gridstride-baseline", 1, "baseline",
                                       "a baseline that `gridstride probe` saved"};

}  // namespace

Baseline baseline_of(const ProbeRun& run) {
  Baseline baseline{run.run.device, run.run.machine, run.devices.cpu.name, run.devices.driver, {}};
  for (const Finding& finding : run.all_findings()) {
    for (const Measurement& m : finding.measurements) {
      if (m.better != Better::neither) baseline.figures[{finding.name, m.label}] = {m, finding.halvings};
    }
  }
  return baseline;
}

void save_baseline(const std::filesystem::path& file, const Baseline& baseline) {
  Json figures = Json::array();
  for (const auto& [key, m] : baseline.figures) {
    figures.push_back({{"experiment", key.first},
                       {"label", m.label},
                       {"value", m.value},
                       {"spread", m.spread},
                       {"unit", m.unit},
                       {"halvings", m.halvings}});
  }
  write_whole(file, stored_json(baseline_format, {{"gridstride", version()},
                                                  {"device", baseline.device},
                                                  {"machine", baseline.machine},
                                                  {"cpu", baseline.cpu},
                                                  {"driver", or_null(baseline.driver)},
                                                  {"figures", figures}}));
}

Baseline load_baseline(const std::filesystem::path& file) {
  Baseline baseline;
  load_json(file, baseline_format, [&](const Json& saved) {
    baseline = {saved.at("device"), saved.at("machine"), saved.at("cpu"), {}, {}};
    if (saved.at("driver").is_string()) baseline.driver = saved["driver"];
    for (const Json& figure : saved.at("figures").get_ref<const Json::array_t&>()) {
      const Measurement m{figure.at("label"), figure.at("value"), figure.at("spread"), figure.at("unit")};
      require(m.value > 0 && m.spread >= 0, "'{}' has a value or a spread that no run could give",
              excerpt(m.label));
      baseline.figures[{figure.at("experiment"), m.label}] = {m, figure.at("halvings")};
    }
  });
  return baseline;
}

Comparison compare(const Baseline& baseline, const std::vector<Finding>& findings) {
  Comparison comparison;
  for (const Finding& finding : findings) {
    for (const Measurement& now : finding.measurements) {
      const auto found = baseline.figures.find({finding.name, now.label});
      if (found == baseline.figures.end() || found->second.unit != now.unit ||
          found->second.halvings != finding.halvings)
        continue;
      const Change change{finding.name, static_cast<const Measurement&>(found->second), now};
      // Separate runs differ by more than the repeats within one do, so the threshold is at least 10%.
      const double noise = 1.1 + (2 * std::hypot(change.before.spread, now.spread));
      ++comparison.compared;
      if (change.slowdown() > noise) comparison.slower.push_back(change);
      if (change.slowdown() < 1 / noise) comparison.faster.push_back(change);
    }
  }
  return comparison;
}

}  // namespace gridstride::io
