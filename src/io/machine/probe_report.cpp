#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/figures.hpp"
#include "io/machine/machine_report.hpp"
#include "io/reports/run_json.hpp"
#include "io/text/csv.hpp"

namespace gridstride::io {

template <>
inline constexpr auto names_of<Better> = std::to_array<std::string_view>({"higher", "lower", "neither"});
template <>
inline constexpr auto names_of<Outcome> =
    std::to_array<std::string_view>({"measured", "not-applicable", "failed"});

namespace {

std::string per_cent(double share, int decimals = 0) {
  return fmt::format("{:.{}f}%", 100 * share, decimals);
}

/// A solver far below every ceiling is limited by what none of them measures: latency, branches, shuffles.
std::string limit_text(const SolverSpeed& speed) {
  return speed.share < 0.3 ? "overheads, then " + speed.limit : speed.limit;
}

Json measurement_json(const Measurement& figure) {
  Json json{{"label", figure.label},
            {"value", figure.value},
            {"spread", figure.spread},
            {"unit", figure.unit},
            {"better", name_of(figure.better)},
            {"theoretical", or_null(figure.theoretical)}};
  if (!figure.series.empty()) json.update({{"series", figure.series}, {"x", figure.x}});
  return json;
}

Json finding_json(const Finding& finding) {
  Json json{{"name", finding.name},           {"outcome", name_of(finding.outcome)},
            {"sentence", finding.sentence},   {"notes", finding.notes},
            {"throttled", finding.throttled}, {"halvings", finding.halvings},
            {"seconds", finding.seconds},     {"measurements", Json::array()}};
  if (!finding.axis.empty()) json["axis"] = finding.axis;
  for (const Measurement& figure : finding.measurements)
    json["measurements"].push_back(measurement_json(figure));
  return json;
}

Json changes_json(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back({{"experiment", change.experiment},
                    {"label", change.now.label},
                    {"unit", change.now.unit},
                    {"baseline", change.before.value},
                    {"value", change.now.value},
                    {"slowdown", change.slowdown()}});
  }
  return list;
}

Json probe_json(const ProbeRun& run) {
  const Verdict verdict = verdict_on(run);
  Json json{{"summary", verdict.summary}, {"doubts", verdict.doubts}, {"experiments", Json::array()}};
  for (const Finding& finding : run.all_findings()) json["experiments"].push_back(finding_json(finding));
  if (run.bench) {
    json["ceilings"] = to_json(run.bench->ceilings);
    json["solvers"] = Json::array();
    for (const SolverSpeed& speed : run.bench->speeds) {
      Json entry{{"solver", speed.solver}, {"description", speed.description}};
      entry.update(measurement_json(speed.throughput));
      entry.update({{"seconds", speed.seconds},
                    {"flops", speed.flops},
                    {"bytes", speed.bytes},
                    {"limit", speed.limit},
                    {"share", speed.share}});
      json["solvers"].push_back(entry);
    }
  }
  if (const auto& comparison = run.comparison) {
    json["comparison"] = {{"compared", comparison->compared},
                          {"slower", changes_json(comparison->slower)},
                          {"faster", changes_json(comparison->faster)}};
  }
  json["run"] = run_json(run.run);
  json["run"].update({{"repeats", run.options.repeats}, {"partial", run.partial}});
  return json;
}

std::string probe_csv(const ProbeRun& run) {
  std::string text = "experiment,outcome,label,value,spread,unit,theoretical,series,x\n";
  for (const Finding& finding : run.all_findings()) {
    const std::string start = fmt::format("{},{}", finding.name, name_of(finding.outcome));
    if (finding.measurements.empty()) text += fmt::format("{},{},,,,,,\n", start, csv_text(finding.sentence));
    for (const Measurement& m : finding.measurements) {
      text += fmt::format("{},{},{},{},{},{},{},{}\n", start, csv_text(m.label), m.value, m.spread, m.unit,
                          m.theoretical ? fmt::to_string(*m.theoretical) : "", csv_text(m.series),
                          m.series.empty() ? "" : fmt::to_string(m.x));
    }
  }
  return text;
}

/// Returns a table with a row for each x, and a value and a spread for each series.
Rows curve_rows(const Finding& finding) {
  std::vector<std::string> header{finding.axis};
  std::map<double, std::vector<std::string>> lines;
  for (const Measurement& m : finding.measurements) {
    const std::string title = fmt::format("{}, {}", m.series, m.unit);
    if (std::ranges::count(header, title) == 0) header.insert(header.end(), {title, "spread"});
    auto& line = lines[m.x];
    if (line.empty()) line.push_back(finding.axis == "Bytes" ? size_text(m.x) : fmt::to_string(m.x));
    line.insert(line.end(), {figure(m.value), per_cent(m.spread, 1)});
  }
  const auto peak = finding.measurements.front().theoretical;
  if (peak) header.emplace_back("In theory");
  Rows rows{header};
  for (auto& [x, line] : lines) {
    if (peak) line.push_back(figure(*peak));
    rows.push_back(line);
  }
  return rows;
}

std::string paragraph(std::string_view text) {
  constexpr std::size_t width = 100;
  std::string lines;
  while (!text.empty()) {
    const std::size_t end =
        std::min({text.find('\n'), text.size() > width ? text.rfind(' ', width) : text.size(), text.size()});
    lines += fmt::format("  {}\n", text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string finding_text(const Finding& finding) {
  std::string text = fmt::format("{}: {}\n", finding.name, question_of(finding));
  if (finding.outcome == Outcome::failed) return text + paragraph("FAILED: " + finding.sentence) + '\n';
  for (const char c : "  " + aligned(figure_rows(finding))) text += c == '\n' ? "\n  " : std::string(1, c);
  text.resize(text.size() - 2);
  text += paragraph(finding.sentence);
  for (const std::string& note : finding.notes) text += paragraph("Note: " + note);
  return text + '\n';
}

std::string bench_text(const BenchResult& bench) {
  std::string text = bench.speeds.empty() ? ""
                                          : fmt::format("Ceilings: {}\n\n{}\n", ceilings_line(bench.ceilings),
                                                        aligned(speed_rows(bench)));
  for (const SolverSpeed& speed : bench.speeds)
    text += fmt::format("{}: {}.\n", speed.throughput.label, speed.description);
  for (const Finding& finding : bench.findings) {
    if (finding.outcome == Outcome::failed)
      text += fmt::format("{} FAILED: {}\n", finding.name, finding.sentence);
    for (const std::string& note : finding.notes) text += fmt::format("Note on {}: {}\n", finding.name, note);
  }
  return text + '\n';
}

std::string probe_table(const ProbeRun& run) {
  std::string text;
  for (const Finding& finding : run.findings) {
    if (finding.outcome != Outcome::not_applicable) text += finding_text(finding);
  }
  if (run.bench) text += bench_text(*run.bench);
  for (const auto& [reason, names] : left_out(run))
    text += fmt::format("Not applicable, since {}:\n{}\n", reason, paragraph(names));
  if (const auto& comparison = run.comparison) {
    const Rows changes = change_rows(*comparison);
    text += fmt::format("{}\n{}\n", comparison_line(*comparison), changes.size() > 1 ? aligned(changes) : "");
  }
  return text + fmt::format("{}\nMedians of up to {} repeats, on {} ({}) in {:.1f} s\n",
                            verdict_on(run).summary, run.options.repeats, run.run.device, run.run.machine,
                            run.run.seconds);
}

}  // namespace

std::string question_of(const Finding& finding) {
  const std::vector<Experiment> all = experiments();
  const auto found = std::ranges::find(all, finding.name, &Experiment::name);
  return found == all.end() ? "" : found->question;
}

std::map<std::string, std::string> left_out(const ProbeRun& run) {
  std::map<std::string, std::string> names;
  for (const Finding& finding : run.all_findings()) {
    if (finding.outcome != Outcome::not_applicable) continue;
    std::string& list = names[finding.sentence];
    list += (list.empty() ? "" : ", ") + finding.name;
  }
  return names;
}

std::string ceilings_line(const Rates& ceilings) {
  return fmt::format(
      "{} GB/s; {} FP32, {} FP64{} TFLOP/s; {} G special functions/s", figure(ceilings.bandwidth / 1e9),
      figure(ceilings.fp32 / 1e12), figure(ceilings.fp64 / 1e12),
      ceilings.tf32 ? ", " + figure(*ceilings.tf32 / 1e12) + " TF32" : "", figure(ceilings.special / 1e9));
}

std::string comparison_line(const Comparison& comparison) {
  return fmt::format(
      "Of {} figures that the baseline has too, {} became slower and {} faster, beyond the noise.",
      comparison.compared, comparison.slower.size(), comparison.faster.size());
}

Rows figure_rows(const Finding& finding) {
  if (!finding.axis.empty()) return curve_rows(finding);
  const bool has_theory = std::ranges::any_of(finding.measurements,
                                              [](const Measurement& m) { return m.theoretical.has_value(); });
  Rows rows{{"", "Median", "Spread"}};
  if (has_theory) rows[0].insert(rows[0].end(), {"In theory", "Share"});
  for (const Measurement& m : finding.measurements) {
    rows.push_back(
        {m.label, figure(m.value) + " " + m.unit, m.better == Better::neither ? "" : per_cent(m.spread, 1)});
    if (m.theoretical)
      rows.back().insert(rows.back().end(), {figure(*m.theoretical), per_cent(m.value / *m.theoretical)});
  }
  return rows;
}

Rows speed_rows(const BenchResult& bench) {
  Rows rows{{"Problem", "Throughput", "Spread", "Limiting factor", "Share of its ceiling"}};
  for (const SolverSpeed& speed : bench.speeds) {
    const Measurement& m = speed.throughput;
    rows.push_back({m.label, figure(m.value) + " " + m.unit, per_cent(m.spread, 1), limit_text(speed),
                    per_cent(speed.share)});
  }
  return rows;
}

Rows change_rows(const Comparison& comparison) {
  Rows rows{{"", "Baseline", "Now", "Change"}};
  for (const auto* list : {&comparison.slower, &comparison.faster}) {
    for (const Change& change : *list) {
      const double slowdown = change.slowdown();
      rows.push_back(
          {change.experiment + ": " + change.now.label, figure(change.before.value),
           figure(change.now.value) + " " + change.now.unit,
           slowdown > 1 ? figure(slowdown) + " times SLOWER" : figure(1 / slowdown) + " times faster"});
    }
  }
  return rows;
}

std::string experiments_report(Format format) {
  Json list = Json::array();
  std::string text = format == Format::csv ? "name,devices,question\n" : "";
  for (const auto& [name, question, on_cpu] : experiments()) {
    list.push_back({{"name", name}, {"question", question}, {"on_cpu", on_cpu}});
    const char* devices = on_cpu ? "gpu cpu" : "gpu";
    text += format == Format::csv ? fmt::format("{},{},{}\n", name, devices, csv_text(question))
                                  : fmt::format("{:<14}{:<9}{}\n", name, devices, question);
  }
  return format == Format::json ? result_json({{"experiments", list}}, {}) : text;
}

std::string probe_report(Format format, const ProbeRun& run) {
  if (format == Format::json) return result_json(probe_json(run), run.run.warnings);
  return format == Format::csv ? probe_csv(run) : probe_table(run);
}

}  // namespace gridstride::io
