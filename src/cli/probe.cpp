/// `devices`, `probe` and `bench`.
#include <algorithm>

#include "cli/command_set.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/machine/baseline.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"
#include "runtime/resources.hpp"

namespace gridstride::cli {
namespace {

struct ProbeFlags {
  std::vector<std::string> names;
  bool list = false;
  std::optional<std::string> repeats;
  std::optional<std::string> memory;
  std::optional<std::string> save;
  std::optional<std::string> compare;
  bool fail_if_slower = false;
  std::optional<std::string> report;
};

/// Rank 0 runs the others alone, so that nothing disturbs them, and calls the other ranks in for this one.
constexpr std::string_view collective_experiment = "ranks";

/// Returns the typed names in the spelling of `known`, each once, or all of them if none was typed.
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
    options.memory_bytes = std::int64_t{io::parse_count<int>("--memory, in MiB,", *flags.memory)} << 20;
  return options;
}

std::optional<io::Baseline> checked_files(const CommonFlags& common, const ProbeFlags& flags) {
  // A baseline may be compared with and then renewed, but no report may take its place.
  std::vector<std::filesystem::path> inputs;
  if (flags.compare) inputs.emplace_back(*flags.compare);
  check_report_output(common, inputs);
  check_output(flags.report, inputs);
  check_output(flags.save, {});
  check_apart({{"-o", common.output}, {"--report", flags.report}, {"--save", flags.save}});
  doubt_ending(common, "--report", flags.report, ".html");
  doubt_ending(common, "--save", flags.save, ".json");
  require(flags.compare || !flags.fail_if_slower, "--fail-if-slower needs --compare");
  if (common.precision) {
    io::choose<Precision>("--precision", *common.precision);
    common.warnings.warn("--precision has no effect here: each experiment and problem has its own");
  }
  return flags.compare ? std::optional(io::load_baseline(*flags.compare)) : std::nullopt;
}

bool any_failed(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, Outcome::failed, &Finding::outcome) > 0;
}

/// A passing load on the machine slows one try and not the next, so what looks slower gets two more. It gives
/// the try with the fewest slower figures, or one that failed.
BenchResult best_try(const std::optional<io::Baseline>& baseline,
                     const std::function<BenchResult()>& attempt) {
  BenchResult best = attempt();
  const auto slower = [&](const BenchResult& result) {
    return baseline ? io::compare(*baseline, result.findings).slower.size() : 0;
  };
  for (int tries = 0; tries < 2 && slower(best) > 0 && !any_failed(best.findings); ++tries) {
    BenchResult again = attempt();
    if (any_failed(again.findings) || (stop_requested_by() == 0 && slower(again) < slower(best)))
      best = std::move(again);
  }
  return best;
}

void check_comparable(const io::Baseline& before, const io::Baseline& now, WarningLog& warnings) {
  require((before.device == "cpu") == (now.device == "cpu"),
          "the baseline is of {}, and this run is on {}; choose with --device", io::excerpt(before.device),
          now.device);
  if (before.hardware() != now.hardware())
    warnings.warn(fmt::format("the baseline is of {}, and this is {}", before.hardware(), now.hardware()));
}

io::ProbeRun measure(Context& context, const ProbeOptions& options, const std::vector<std::string>& names,
                     const std::vector<std::string>& solvers, const std::optional<io::Baseline>& baseline,
                     WarningLog& warnings) {
  io::ProbeRun run{io::ArrayRun::on(context, Precision::f32, 0), options, devices()};
  if (baseline) check_comparable(*baseline, io::baseline_of(run), warnings);
  const runtime::Stopwatch stopwatch;
  Progress progress;
  ProbeOptions watched = options;
  watched.go_on = [&] {
    return progress.update(static_cast<double>(run.findings.size()) /
                           static_cast<double>(names.size() + solvers.size()));
  };
  for (std::size_t k = 0; k < names.size() && watched.go_on(); ++k) {
    const auto attempt = [&] {
      if (names[k] == collective_experiment) context.resources().ranks->any(true);
      return BenchResult{{}, {}, {probe(context, names[k], watched)}};
    };
    run.findings.push_back(best_try(baseline, attempt).findings[0]);
  }
  if (!solvers.empty() && watched.go_on())
    run.bench = best_try(baseline, [&] { return bench(context, solvers, watched); });
  context.resources().ranks->any(false);
  run.partial = stop_requested_by() != 0;
  run.run.seconds = stopwatch.seconds();
  if (baseline) run.comparison = io::compare(*baseline, run.all_findings());
  return run;
}

/// Renewing a baseline keeps the figures that this run did not take.
io::Baseline to_save(const ProbeFlags& flags, const io::ProbeRun& run, std::optional<io::Baseline> before) {
  io::Baseline now = io::baseline_of(run);
  std::error_code absent;
  const bool renews =
      std::filesystem::equivalent(flags.save.value_or(""), flags.compare.value_or(""), absent);
  if (renews && before && before->hardware() == now.hardware()) now.figures.merge(before->figures);
  return now;
}

ExitStatus run_measurements(const CommonFlags& common, const ProbeFlags& flags,
                            const std::vector<std::string>& names, const std::vector<std::string>& solvers) {
  const ProbeOptions options = options_of(flags);
  const std::optional<io::Baseline> baseline = common.leads() ? checked_files(common, flags) : std::nullopt;
  Context context(common.context);
  if (!common.leads()) {
    while (common.ranks->any(false)) probe(context, collective_experiment, options);
    return done;
  }
  io::ProbeRun run = measure(context, options, names, solvers, baseline, common.warnings);
  const bool slower = run.comparison && !run.comparison->slower.empty();
  const bool unmatched = run.comparison && run.comparison->compared == 0;
  const bool failed = any_failed(run.all_findings()) || (flags.fail_if_slower && (slower || unmatched));
  const io::Baseline renewed = to_save(flags, run, baseline);
  const bool keeps = !failed && !run.partial && !renewed.figures.empty();
  WarningLog& warnings = common.warnings;
  warnings.warn_later(io::verdict_on(run).doubts);
  if (flags.save && !keeps)
    warnings.warn_later("the baseline was not saved, since the run failed, was stopped or timed nothing");
  if (unmatched)
    warnings.warn_later("the baseline has none of this run's figures, from arrays of the same size");
  if (slower) warnings.warn_later(io::comparison_line(*run.comparison));
  run.run.warnings = warnings.all();
  const Report report = [&](io::Format format) { return io::probe_report(format, run); };
  print(common, report, [&] {
    write_output(common, report);
    if (flags.report) io::write_whole(*flags.report, io::html_report(run));
    if (flags.save && keeps) io::save_baseline(*flags.save, renewed);
  });
  if (run.partial) return interrupted;
  return failed ? run_failed : done;
}

ExitStatus print_only(const CommonFlags& common, const Report& report) {
  check_report_output(common, {});
  print(common, report, [&] { write_output(common, report); });
  return done;
}

struct NoFlags {};

std::vector<std::string> experiment_names() {
  std::vector<std::string> names;
  for (const Experiment& experiment : experiments()) names.push_back(experiment.name);
  return names;
}

ExitStatus run_devices(const CommonFlags& common, const NoFlags& /*flags*/) {
  if (common.precision) io::choose<Precision>("--precision", *common.precision);
  check_device(common);
  const Devices found = devices();
  return print_only(common, [&](io::Format format) { return io::devices_report(format, found); });
}

ExitStatus run_probe(const CommonFlags& common, const ProbeFlags& flags) {
  require(!flags.list || !(flags.save || flags.compare || flags.report),
          "--list runs nothing, so it takes no baseline or report");
  if (flags.list) return print_only(common, io::experiments_report);
  return run_measurements(common, flags, chosen("experiment", flags.names, experiment_names()),
                          flags.report ? bench_solvers() : std::vector<std::string>());
}

ExitStatus run_bench(const CommonFlags& common, const ProbeFlags& flags) {
  return run_measurements(common, flags, {}, chosen("solver", flags.names, bench_solvers()));
}

void add_measuring_flags(CLI::App& command, ProbeFlags& flags) {
  add_value(command, "--repeats", "N", flags.repeats, "Of each measurement, from 3 (default: 11)");
  add_value(command, "--memory", "MiB", flags.memory,
            "The most that arrays take (default: half of what is free)");
  add_value(command, "--save", "FILE.json", flags.save, "Keep this run as a baseline");
  add_value(command, "--compare", "FILE.json", flags.compare,
            "Flag what has become slower than in a baseline");
  command.add_flag("--fail-if-slower", flags.fail_if_slower, "With --compare, give status 1 if anything has");
  add_value(command, "--report", "FILE.html", flags.report,
            "Also write an HTML page, with the solvers on a roofline");
}

}  // namespace

void declare_devices(CommandSet& commands) {
  auto [command, flags] =
      commands.add<NoFlags>("devices", "Describe this machine's GPUs and CPU", Spreads::no, run_devices);
  command.footer(
      "With --device gpu it fails unless that GPU can be used.\n\nExample:\n  gridstride devices --json");
  commands.add_common_flags(unused_precision_help, report_help);
}

void declare_probe(CommandSet& commands) {
  auto [command, flags] = commands.add<ProbeFlags>(
      "probe", "Check that a device is healthy, and measure what makes code fast on it", Spreads::yes,
      run_probe);
  add_value(command, "experiments", "NAME", flags.names, "Default: all")->delimiter(',');
  command.add_flag("--list", flags.list, "Name the experiments");
  add_measuring_flags(command, flags);
  command.footer(
      "A wrong result or a failed launch gives status 1.\n\n"
      "Example:\n  gridstride probe --report probe.html --save baseline.json\n"
      "  gridstride probe bandwidth stride --compare baseline.json");
  commands.offer("", experiment_names());
  commands.add_common_flags(unused_precision_help, report_help);
}

void declare_bench(CommandSet& commands) {
  auto [command, flags] = commands.add<ProbeFlags>(
      "bench", "Time each solver, and say how close it comes to the machine's limit", Spreads::no, run_bench);
  add_value(command, "solvers", "NAME", flags.names,
            "Any of price, derivative, poisson, convolve, flow, render and sum (default: all)")
      ->delimiter(',');
  add_measuring_flags(command, flags);
  command.footer("Example:\n  gridstride bench price flow");
  commands.offer("", bench_solvers());
  commands.add_common_flags(unused_precision_help, report_help);
}

}  // namespace gridstride::cli
