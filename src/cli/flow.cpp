#include <algorithm>
#include <csignal>

#include "cli/command_set.hpp"
#include "cli/flow_files.hpp"
#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/signals.hpp"
#include "core/require.hpp"
#include "io/arrays/npy.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"
#include "io/turbulence/flow_report.hpp"

namespace gridstride::cli {
namespace {

io::FlowOverrides overrides_of(const CommonFlags& common, const FlowFlags& flags) {
  io::FlowOverrides overrides{.shapes_only = !common.leads()};
  if (common.precision) overrides.precision = io::choose<Precision>("--precision", *common.precision);
  if (flags.end) overrides.end = io::parse_number("--end", *flags.end);
  require(overrides.end.value_or(0) >= 0, "--end must be zero or more, not {}", flags.end.value_or(""));
  if (flags.seed) overrides.seed = io::parse_count<std::uint64_t>("--seed", *flags.seed);
  if (flags.members) overrides.members = io::parse_count<std::int64_t>("--members", *flags.members);
  return overrides;
}

/// The output times still to come. Those that a resumed run has already passed are left out.
std::vector<double> times_ahead(const io::FlowJob& job, const FlowFiles& files, Flow& flow) {
  const double reached = std::ranges::max(flow.diagnostics(), {}, &FlowDiagnostics::time).time;
  require(job.times.back() >= reached, "the run is already at time {:g}, past its end at {:g}", reached,
          job.times.back());
  std::vector<double> times = job.stops();
  std::erase_if(times, [&](double time) { return time < reached || time <= files.time(); });
  return times;
}

/// Returns whether it reached the last time, and adds the solver's own time to `seconds`.
bool run_through(runtime::Ranks& ranks, const std::vector<double>& times, const io::FlowJob& job, Flow& flow,
                 FlowFiles& files, Progress& progress, double& seconds) {
  const double start = flow.time();
  for (const double time : times) {
    for (bool there = false; !there;) {
      const bool go_on = progress.update((flow.time() - start) / (times.back() - start),
                                         fmt::format("t = {:.4g} of {:g}  ", flow.time(), times.back()));
      if (ranks.any(!go_on)) return false;
      const runtime::Stopwatch stopwatch;
      there = flow.advance(time, {.seconds = std::min(0.1, job.checkpoint_seconds)});
      seconds += stopwatch.seconds();
      if (there) files.output(flow);
      files.tend(flow);
    }
  }
  return true;
}

ExitStatus run_flow(const CommonFlags& common, const FlowFlags& flags) {
  const io::FlowJob job = io::read_flow_job({flags.job}, overrides_of(common, flags));
  require_same_files(common, std::span(job.sources).first(1));
  FlowFiles files(common, flags, job);
  stop_on_terminate();  // a scheduler expects a checkpoint, however early it comes
  std::optional<Progress> progress(std::in_place);
  Context context(common.context);
  Flow flow = [&] {
    const FlowState saved = flags.resume ? files.resume() : FlowState{};
    return located(flags.job, [&] {
      return flags.resume ? Flow::resume(context, job.problem, saved) : Flow(context, job.problem, job.start);
    });
  }();
  common.warnings.warn(flow.warnings());
  const std::vector<double> times = located(flags.job, [&] {
    auto ahead = times_ahead(job, files, flow);
    flow.advance(job.times.back(), {.steps = 0});  // refuses an end out of reach before any file changes
    return ahead;
  });
  files.begin(flow, context.description());

  double seconds = 0;
  const bool ended = run_through(*common.ranks, times, job, flow, files, *progress, seconds);
  if (!ended || files.keeps_checkpoint()) files.checkpoint(flow);
  progress.reset();

  const std::vector<FlowDiagnostics> members = flow.diagnostics();
  const FlowDiagnostics mean = ensemble_mean(members);
  common.warnings.warn_later(io::flow_warnings(job.problem, mean));
  if (ended) {
    common.warnings.warn_later(io::laminar_warnings(job.problem, members[0],
                                                    [&] { return files.read(flow, FlowField::vorticity); }));
  } else {
    common.warnings.warn_later(fmt::format("stopped at time {:g}; --resume{} goes on from {}", mean.time,
                                           files.took_another_name() ? " with --checkpoint" : "",
                                           files.checkpoint_file().string()));
  }
  const Report report = [&](io::Format format) {
    return io::flow_report(format, job.problem, members, flow.wavenumbers(),
                           io::ArrayRun::on(context, job.problem.precision, seconds, common.warnings.all()),
                           !ended);
  };
  const bool keeps_field = ended && flags.final;
  const io::HostArray vorticity = keeps_field ? files.read(flow, FlowField::vorticity) : io::HostArray();
  print(common, report, [&] {
    files.wait();
    if (ended && flags.spectrum)
      io::write_whole(*flags.spectrum, io::spectrum_plot(mean, flow.wavenumbers()));
    if (keeps_field) io::write_npy(flags.final.value_or(""), vorticity);
  });
  if (ended) return done;
  return stop_requested_by() == SIGTERM ? terminated : interrupted;
}

}  // namespace

void declare_flow(CommandSet& commands) {
  auto [command, flags] = commands.add<FlowFlags>(
      "flow", "Simulate two-dimensional turbulence in a periodic box", Spreads::yes, run_flow);
  add_argument(command, "job", "JOB.toml", flags.job, "The job: a domain, physics, a start and times");
  add_value(command, "--end", "T", flags.end, "The time to run to (default: the job's)");
  add_value(command, "--seed", "S", flags.seed, "Of a random start and forcing (default: the job's, or 1)");
  add_value(command, "--members", "N", flags.members, "Of an ensemble (default: the job's, or 1)")
      ->check(from(1));
  add_value(command, "--final", "OMEGA.npy", flags.final, "Write the vorticity at the end");
  add_value(command, "--frames", "FOLDER", flags.frames,
            "Draw the vorticity at each output time, in this folder");
  add_value(command, "--spectrum", "FILE.png", flags.spectrum, "Draw the energy spectrum at the end");
  add_value(command, "--checkpoint", "FILE", flags.checkpoint,
            "Default: RUN.checkpoint beside -o, or else JOB.toml.checkpoint here");
  auto* resume = command.add_flag("--resume", flags.resume, "Go on from the checkpoint");
  command.add_flag("--overwrite", flags.overwrite, "Replace an existing run")->excludes(resume);
  command.footer(
      "Flags override the job. Ctrl-C and SIGTERM write a checkpoint and stop.\n\n"
      "Example:\n  gridstride flow examples/flow/merger.toml -o merger.nc --frames merger");
  commands.add_common_flags("f32 or f64 (default: the job's, or f64)",
                            "Write fields and diagnostics at each output time, as NetCDF");
}

}  // namespace gridstride::cli
