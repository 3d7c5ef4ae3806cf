#include <fmt/format.h>

#include <algorithm>

#include "io/machine/machine_report.hpp"
#include "io/pages/charts.hpp"
#include "io/pages/html.hpp"

namespace gridstride::io {
namespace {

std::string roofline(const BenchResult& bench) {
  constexpr double least = 0.1;
  constexpr double most = 1e4;
  const Rates& top = bench.ceilings;
  const auto roof = [&](const char* name, double peak) {
    const double ridge = std::clamp(peak / top.bandwidth, least, most);
    return html::Series{name,
                        {{least, {std::min(least * top.bandwidth, peak) / 1e9}},
                         {ridge, {peak / 1e9}},
                         {most, {peak / 1e9}}}};
  };
  html::Series solvers{"Solvers", {}, false};
  for (const SolverSpeed& speed : bench.speeds) {
    solvers.points.push_back({std::clamp(speed.flops / std::max(speed.bytes, 1.0), least, most),
                              {speed.flops / speed.seconds / 1e9},
                              speed.throughput.label});
  }
  std::ranges::sort(solvers.points, std::greater(), [](const html::Point& point) { return point.y.value; });
  return html::line_chart({"FLOP per byte", html::Scale::decades}, {"GFLOP/s", html::Scale::decades},
                          {roof("FP32 roof", top.fp32), roof("FP64 roof", top.fp64), solvers}, 340);
}

std::string bench_section(const BenchResult& bench) {
  Rows rows = speed_rows(bench);
  std::vector<double> shares;
  std::string notes;
  for (const SolverSpeed& speed : bench.speeds) {
    shares.push_back(speed.share);
    notes += fmt::format("{}: {}. ", speed.throughput.label, speed.description);
  }
  for (const Finding& finding : bench.findings) {
    for (const std::string& note : finding.notes) notes += fmt::format("On {}: {} ", finding.name, note);
  }
  return html::section(
      "The solvers",
      fmt::format(
          "The ceilings of this run are {}. A roof is the most that a solver could reach at its ratio of "
          "arithmetic to memory traffic. The table also weighs special functions and other instructions.",
          ceilings_line(bench.ceilings)),
      roofline(bench) + html::table(rows, shares) + html::paragraph(notes, "small"));
}

std::string curves(const Finding& finding) {
  std::vector<html::Series> series;
  for (const Measurement& m : finding.measurements) {
    auto found = std::ranges::find(series, m.series, &html::Series::name);
    if (found == series.end()) found = series.insert(found, {m.series, {}});
    found->points.push_back({m.x, {m.value, m.value * m.spread / 4}});
  }
  const Measurement& first = finding.measurements.front();
  if (first.theoretical)
    series.push_back(
        {"In theory",
         {{first.x, {*first.theoretical}}, {finding.measurements.back().x, {*first.theoretical}}}});
  const auto [low, high] = std::ranges::minmax(finding.measurements, {}, &Measurement::value);
  const html::Scale doubling = finding.axis == "Bytes" ? html::Scale::sizes : html::Scale::doublings;
  return html::line_chart(
      {finding.axis, first.x > 0 ? doubling : html::Scale::linear},
      {first.unit, high.value > 100 * low.value ? html::Scale::decades : html::Scale::from_zero}, series);
}

/// Returns each figure as a fraction of the largest that has the same unit.
std::vector<double> bar_lengths(const Finding& finding) {
  std::vector<double> lengths;
  for (const Measurement& own : finding.measurements) {
    double largest = 1e-300;
    for (const Measurement& m : finding.measurements)
      largest = std::max(largest, m.unit == own.unit ? m.value : 0);
    const bool alone = std::ranges::count(finding.measurements, own.unit, &Measurement::unit) == 1;
    lengths.push_back(alone ? 0 : own.value / largest);
  }
  return lengths;
}

std::string finding_section(const Finding& finding) {
  std::string content = finding.axis.empty()
                            ? html::table(figure_rows(finding), bar_lengths(finding))
                            : curves(finding) + html::details("Figures", html::table(figure_rows(finding)));
  for (const std::string& note : finding.notes) content += html::paragraph(note, "warning");
  return html::section(fmt::format("{}: {}", finding.name, question_of(finding)), finding.sentence, content);
}

}  // namespace

std::string html_report(const ProbeRun& run) {
  const Verdict verdict = verdict_on(run);
  std::string body = html::paragraph(verdict.summary, run.partial ? "warning" : "");
  body += html::warnings(run.run.warnings);
  body += html::paragraph(fmt::format(
      "Each figure is the median of up to {} repeats. Its spread, and a point's bar, is the distance between "
      "their quartiles. gridstride {} took {:.3g} s on {} ({}).",
      run.options.repeats, version(), run.run.seconds, run.run.device, run.run.machine));
  if (const auto& comparison = run.comparison) {
    const Rows changes = change_rows(*comparison);
    body += html::section("Against the baseline", comparison_line(*comparison),
                          changes.size() > 1 ? html::table(changes) : "");
  }
  if (run.bench && !run.bench->speeds.empty()) body += bench_section(*run.bench);
  for (const Finding& finding : run.findings) {
    if (finding.outcome == Outcome::measured) body += finding_section(finding);
  }
  std::string omitted;
  for (const auto& [reason, names] : left_out(run))
    omitted += fmt::format("Not applicable, since {}: {}. ", reason, names);
  const GpuInfo* card = run.card();
  body += html::section("The machine", omitted,
                        html::table(card != nullptr ? gpu_rows(*card) : cpu_rows(run.devices.cpu)));
  return html::page("Probe of " + (card != nullptr ? card->name : run.devices.cpu.name), body);
}

}  // namespace gridstride::io
