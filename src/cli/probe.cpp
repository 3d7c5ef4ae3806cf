/// `devices`, `probe` and `bench`.
#include <algorithm>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "io/baseline.hpp"
#include "io/file.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gridstride::cli {
namespace {

/// In the spelling of `known`, each once. By default all.
std::vector<std::string> chosen(std::string_view kind, const std::vector<std::string>& typed,
                                const std::vector<std::string>& known) {
  const std::vector<std::string_view> views(known.begin(), known.end());
  std::vector<std::string> names;
  for (const std::string& word : typed) {
    const std::string& name = known[io::choose(kind, word, views)];
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names.empty() ? known : names;
}

ProbeOptions options_of(const ProbeFlags& flags) {
  ProbeOptions options;
  if (flags.repeats) options.repeats = io::parse_count<int>("--repeats", *flags.repeats);
  if (flags.memory)
    options.memory_bytes = std::int64_t{io::parse_count<int>("--memory", *flags.memory)} << 20;
  return options;
}

std::optional<io::Baseline> checked_files(const CommonFlags& common, const ProbeFlags& flags) {
  // A baseline may be compared with and then renewed, but no report may take its place.
  std::vector<std::filesystem::path> inputs;
  if (flags.compare) inputs.emplace_back(*flags.compare);
  check_output(common.output, inputs);
  check_output(flags.report, inputs);
  check_output(flags.save, {});
  check_apart({{"-o", common.output}, {"--report", flags.report}, {"--save", flags.save}});
  require(flags.compare || !flags.fail_if_slower, "--fail-if-slower needs --compare");
  if (common.precision) {
    io::choose<Precision>("--precision", *common.precision);
    tell("warning", "--precision has no effect here: each experiment and problem has its own");
  }
  return flags.compare ? std::optional(io::load_baseline(*flags.compare)) : std::nullopt;
}

/// A passing load on the machine slows one try and not the next, so whatever looks slower gets two more.
template <class Retry>
void insist(const std::optional<io::Baseline>& baseline, const std::vector<Finding>& findings,
            const Retry& retry) {
  for (int tries = 0; baseline && tries < 2 && Progress::stopped_by() == 0; ++tries) {
    if (!io::compare(*baseline, findings).slower.empty()) retry();
  }
}

/// Keeps the better of each figure's two tries, and the later finding's words.
void keep_best(Finding& finding, Finding again) {
  for (Measurement& now : again.measurements) {
    const auto before = std::ranges::find(finding.measurements, now.label, &Measurement::label);
    if (before != finding.measurements.end() && io::Change{{}, *before, now}.slowdown() > 1) now = *before;
  }
  finding = std::move(again);
}

io::ProbeRun measure(const CommonFlags& common, const ProbeOptions& options,
                     const std::vector<std::string>& names, const std::vector<std::string>& solvers,
                     const std::optional<io::Baseline>& baseline) {
  Context context(common.context);
  io::ProbeRun run{{context.device(), context.description(), Precision::f32, 0}, options, devices()};
  if (baseline) {
    require((baseline->device == "cpu") == (run.run.device == "cpu"),
            "the baseline is of {}, and this run is on {}; choose with --device",
            io::excerpt(baseline->device), run.run.device);
    if (baseline->machine != run.run.machine)
      tell("warning", fmt::format("the baseline is of {}, and this is {}", io::excerpt(baseline->machine),
                                  run.run.machine));
  }
  const runtime::Stopwatch stopwatch;
  Progress progress;
  const auto go_on = [&](std::size_t done) {
    return progress.update(static_cast<double>(done) / static_cast<double>(names.size() + solvers.size()));
  };
  for (std::size_t k = 0; k < names.size() && go_on(k); ++k) {
    std::vector one{probe(context, names[k], options)};
    insist(baseline, one, [&] { keep_best(one[0], probe(context, names[k], options)); });
    run.findings.push_back(one[0]);
  }
  if (!solvers.empty() && go_on(names.size())) {
    ProbeOptions watched = options;
    watched.progress = [&](std::int64_t done, std::int64_t /*total*/) { return go_on(names.size() + done); };
    BenchResult& result = run.bench.emplace(bench(context, solvers, watched));
    insist(baseline, result.findings, [&] { result = bench(context, solvers, watched); });
  }
  run.partial = run.all_findings().size() < names.size() + solvers.size();
  run.run.seconds = stopwatch.seconds();
  if (baseline) run.comparison = io::compare(*baseline, run.all_findings());
  return run;
}

ExitStatus run_measurements(const CommonFlags& common, const ProbeFlags& flags,
                            const std::vector<std::string>& names, const std::vector<std::string>& solvers) {
  const ProbeOptions options = options_of(flags);
  const io::ProbeRun run = measure(common, options, names, solvers, checked_files(common, flags));
  const bool failed = std::ranges::count(run.all_findings(), Outcome::failed, &Finding::outcome) > 0;
  const bool slower = run.comparison && !run.comparison->slower.empty();
  const bool keeps = !failed && !run.partial && !(slower && flags.fail_if_slower);
  const Report report = [&](io::Format format) { return io::probe_report(format, run); };
  print(common, report, [&] {
    write_output(common, report);
    if (flags.report) io::write_whole(*flags.report, io::html_report(run));
    if (flags.save && keeps) io::save_baseline(*flags.save, run);
  });
  warn(io::verdict_on(run).doubts);
  if (flags.save && !keeps) tell("warning", "the baseline was not saved, since the run did not end well");
  if (run.comparison && run.comparison->compared == 0)
    tell("warning", "the baseline has none of this run's figures");
  if (slower) tell("warning", io::comparison_line(*run.comparison));
  if (failed || (slower && flags.fail_if_slower)) return run_failed;
  return run.partial ? interrupted : done;
}

ExitStatus print_only(const CommonFlags& common, const Report& report) {
  check_output(common.output, {});
  print(common, report, [&] { write_output(common, report); });
  return done;
}

}  // namespace

ExitStatus run_devices(const CommonFlags& common) {
  if (common.precision) io::choose<Precision>("--precision", *common.precision);
  // Asking for a device is a way to test that it can be used.
  ContextOptions wanted = common.context;
  if (wanted.device == "auto") wanted.device = "cpu";
  const Context usable(wanted);
  const Devices found = devices();
  return print_only(common, [&](io::Format format) { return io::devices_report(format, found); });
}

ExitStatus run_probe(const CommonFlags& common, const ProbeFlags& flags) {
  if (flags.list) return print_only(common, io::experiments_report);
  std::vector<std::string> known;
  for (const Experiment& experiment : experiments()) known.push_back(experiment.name);
  return run_measurements(common, flags, chosen("experiment", flags.names, known),
                          flags.report ? bench_solvers() : std::vector<std::string>());
}

ExitStatus run_bench(const CommonFlags& common, const ProbeFlags& flags) {
  return run_measurements(common, flags, {}, chosen("solver", flags.names, bench_solvers()));
}

}  // namespace gridstride::cli
