/// Judges from a run of the probe whether a machine looks healthy.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/machine/machine_report.hpp"

namespace gridstride::io {
namespace {

/// The fraction of the theoretical rate below which a GPU is suspect. A sound one reaches about 0.9.
constexpr double least_share = 0.7;

void weigh(const Finding& finding, Verdict& verdict, std::vector<std::string>& shares) {
  if (finding.outcome == Outcome::failed)
    verdict.doubts.push_back(fmt::format("{} failed: {}", finding.name, finding.sentence));
  for (const std::string_view label : {"Copy", "FP32"}) {
    const auto found = std::ranges::find(finding.measurements, label, &Measurement::label);
    const bool said = std::ranges::any_of(shares, [&](const auto& text) { return text.starts_with(label); });
    if (said || found == finding.measurements.end()) continue;
    const double share = found->value / found->theoretical.value_or(HUGE_VAL);
    if (share == 0) continue;
    shares.push_back(fmt::format("{} reaches {:.0f}%", label, 100 * share));
    if (share < least_share && finding.halvings <= 3)  // smaller arrays would not fill the card
      verdict.doubts.push_back(shares.back() +
                               " of its theoretical rate; the card may be shared, throttled or faulty");
  }
}

}  // namespace

std::vector<Finding> ProbeRun::all_findings() const {
  std::vector<Finding> all = findings;
  if (bench) all.insert(all.end(), bench->findings.begin(), bench->findings.end());
  return all;
}

const GpuInfo* ProbeRun::card() const {
  for (const GpuInfo& gpu : devices.gpus) {
    if (run.device == fmt::format("gpu:{}", gpu.index)) return &gpu;
  }
  return nullptr;
}

Verdict verdict_on(const ProbeRun& run) {
  Verdict verdict;
  std::vector<std::string> shares;
  std::vector<std::string> throttled;
  std::array<int, 3> counts{};
  for (const Finding& finding : run.all_findings()) {
    ++counts.at(static_cast<std::size_t>(finding.outcome));
    weigh(finding, verdict, shares);
    if (finding.throttled) throttled.push_back(finding.name);
  }
  verdict.summary =
      fmt::format("{}Of the measurements, {} gave right answers, {} did not apply and {} failed.",
                  run.partial ? "PARTIAL: the run was interrupted. " : "", counts[0], counts[1], counts[2]);
  if (!shares.empty())
    verdict.summary += fmt::format(" {} of its theoretical rate.", fmt::join(shares, " and "));
  if (!throttled.empty())
    verdict.summary += fmt::format(" The card was throttled in {}.", fmt::join(throttled, ", "));
  if (const GpuInfo* card = run.card()) {
    if (!run.devices.driver) verdict.summary += " Without NVML, throttling would not be seen.";
    if (const auto errors = card->condition.uncorrected_errors.value_or(0); errors > 0)
      verdict.doubts.push_back(fmt::format("the card's memory has had {} uncorrected errors", errors));
  }
  return verdict;
}

}  // namespace gridstride::io
