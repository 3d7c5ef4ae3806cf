#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "io/job_runs.hpp"

namespace gridstride::cli {

ExitStatus run_calibrate(const CommonFlags& common, const JobFlags& flags) {
  PriceJob job = read_model_job(flags.job);
  io::prepare_calibration(job, flags.job);
  flags.apply(common, job.simulation);
  require_same_files(common, job.sources);
  if (common.leads()) check_output(common.output, job.sources);
  warn(job.warnings);

  Context context(common.context);
  const io::Reported result = io::check_calibration(context, job, flags.job, Progress().callback());
  print(common, result.report, [&] {
    doubt_ending("-o", common.output, ".json");
    if (common.output) save_model(*common.output, job.model);
  });
  if (!result.partial) return done;
  tell("warning", "interrupted; the fit is whole, but was not checked by simulation");
  return interrupted;
}

}  // namespace gridstride::cli
