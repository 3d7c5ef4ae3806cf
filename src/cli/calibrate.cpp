/// The `calibrate` command.
#include "cli/job_flags.hpp"
#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/jobs/calibration_runs.hpp"
#include "io/jobs/short_jobs.hpp"

namespace gridstride::cli {
namespace {

struct CalibrateFlags : JobFlags {
  std::optional<std::string> report;
};

template <class Job>
void prepare_check(const CommonFlags& common, const CalibrateFlags& flags, Job& job) {
  require(std::is_same_v<Job, PriceJob> || !flags.scheme, "--scheme is for rates, and this is an equity job");
  apply_job_flags(common, flags, job.simulation);
  require_same_files(common, job.sources);
  if (common.leads()) check_output(common.output, job.sources);
  if (common.leads()) check_output(flags.report, job.sources);
  check_apart({{"-o", common.output}, {"--report", flags.report}});
  doubt_ending(common, "-o", common.output, ".json");
  doubt_ending(common, "--report", flags.report, ".html");
  common.warnings.warn(job.warnings);
  job.warnings = common.warnings.all();
}

ExitStatus run_calibrate(const CommonFlags& common, const CalibrateFlags& flags) {
  io::AnyJob job = io::calibration_job_from(source_of(common, flags));
  std::visit([&](auto& given) { prepare_check(common, flags, given); }, job);

  Context context = context_for(common, [&](Context& /*cpu*/) { return io::is_short_check(job); });
  const io::Reported result = [&] {
    Progress progress;
    progress.update(0);  // the fit is worth keeping
    return io::check_calibration(context, job, flags.job, progress.callback());
  }();
  print(common, result, [&] {
    if (common.output) io::write_whole(*common.output, io::saved_model_text(job));
    if (flags.report) io::write_whole(*flags.report, result.page());
  });
  return result.partial ? interrupted : done;
}

}  // namespace

void declare_calibrate(CommandSet& commands) {
  auto [command, flags] = commands.add<CalibrateFlags>(
      "calibrate", "Fit a job's model to swaptions or equity options, check it, and save it", Spreads::yes,
      run_calibrate);
  add_job_flags(commands, command, flags, "Paths for the check by simulation, or 0 for none (default: 65536)",
                "sobol (the default) or philox");
  add_value(command, "--report", "FILE.html", flags.report,
            "Also write a self-contained HTML page of the fit");
  command.footer(
      "Example:\n  gridstride calibrate examples/desk/job.toml -o model.json\n"
      "  gridstride calibrate examples/equity_desk/job.toml --report fit.html");
  commands.add_common_flags("Of the paths: f32 (the default) or f64",
                            "Save the model, for [model] file = \"FILE\"");
}

}  // namespace gridstride::cli
