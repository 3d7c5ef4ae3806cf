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
  doubt_ending(common, "-o", common.output, ".json");
  common.warnings.warn(job.warnings);
  job.warnings = common.warnings.all();

  Context context(common.context);
  const io::Reported result = [&] {
    Progress progress;
    progress.update(0);  // the fit is worth keeping
    return io::check_calibration(context, job, flags.job, progress.callback());
  }();
  print(common, result, [&] {
    if (common.output) save_model(*common.output, job.model);
  });
  return result.partial ? interrupted : done;
}

}  // namespace gridstride::cli
