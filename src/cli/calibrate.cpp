#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "gridstride/gridstride.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

ExitStatus run_calibrate(const CommonFlags& common, const JobFlags& flags) {
  PriceJob job = read_model_job(flags.job);
  if (!job.model.calibration)
    refuse("{}: [model] needs 'calibrate', a file of swaption volatilities", flags.job);
  const Calibration& fit = *job.model.calibration;
  // The job's own settings are for its book.
  job.simulation = {.paths = 65'536,
                    .seed = job.simulation.seed,
                    .scheme = job.simulation.scheme,
                    .sampler = Sampler::sobol,
                    .precision = job.simulation.precision};
  flags.apply(common, job.simulation);
  check_output(common.output, job.sources);
  warn(job.warnings);

  Context context(common.context);
  const runtime::Stopwatch stopwatch;
  std::vector<Estimate> simulated;
  if (job.simulation.paths != 0) {
    simulated = located(flags.job, [&] {
      return simulate_volatilities(context, job.model, fit.quotes, Progress().watching(job.simulation));
    });
  }
  if (Progress::stopped_by() != 0) simulated.clear();
  const Run run{.device = context.device(),
                .paths = simulated.empty() ? 0 : job.simulation.paths.value_or(0),
                .seconds = job.calibration_seconds + stopwatch.seconds()};
  print(
      common, [&](io::Format format) { return io::calibration_report(format, job, fit, simulated, run); },
      [&] {
        if (common.output) save_model(*common.output, job.model);
      });
  if (Progress::stopped_by() == 0) return done;
  tell("warning", "interrupted; the fit is whole, but was not checked by simulation");
  return interrupted;
}

}  // namespace gridstride::cli
