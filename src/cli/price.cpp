#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "io/file.hpp"
#include "io/job_runs.hpp"
#include "io/text/numbers.hpp"
#include "io/text/words.hpp"

namespace gridstride::cli {

void JobFlags::apply(const CommonFlags& common, Simulation& simulation) const {
  if (common.precision) simulation.precision = io::choose<Precision>("--precision", *common.precision);
  if (paths) simulation.paths = io::parse_count<std::int64_t>("--paths", *paths);
  if (seed) simulation.seed = io::parse_count<std::uint64_t>("--seed", *seed);
  if (scheme) simulation.scheme = io::choose<Scheme>("--scheme", *scheme);
  if (sampler) {
    simulation.sampler = io::choose<Sampler>("--sampler", *sampler);
    simulation.normals.reset();
  }
}

namespace {

void apply(const CommonFlags& common, const PriceFlags& flags, Simulation& simulation) {
  if (flags.target_error) {
    simulation.target_error = io::parse_number("--target-error", *flags.target_error);
    simulation.paths.reset();  // the job's count is no limit on a flag
  }
  flags.apply(common, simulation);
  if (flags.greeks) simulation.greeks = io::choose<Greeks>("--greeks", *flags.greeks);
  if (flags.steps_per_year)
    simulation.steps_per_year = io::parse_number("--steps-per-year", *flags.steps_per_year);
  simulation.antithetic = flags.antithetic.value_or(simulation.antithetic);
  simulation.control_variates = flags.control_variates.value_or(simulation.control_variates);
  simulation.per_trade = simulation.per_trade || flags.per_trade;
  if (flags.ladder) simulation.ladder = {-0.01, -0.005, -0.0025, -0.001, 0.001, 0.0025, 0.005, 0.01};
}

template <class Job>
ExitStatus run_job(const CommonFlags& common, const PriceFlags& flags, Job& job) {
  constexpr bool equity = std::is_same_v<Job, EquityJob>;
  require(!equity || (!flags.scheme && !flags.ladder),
          "--scheme and --ladder are for rates, and this is an equity job");
  require(equity || (!flags.steps_per_year && !flags.control_variates.value_or(false)),
          "--steps-per-year and --control-variates are for equity, and this is a rates job");
  apply(common, flags, job.simulation);
  require_same_files(common, job.sources);
  check_report_output(common, job.sources);
  if (common.leads()) check_output(flags.report, job.sources);
  check_apart({{"-o", common.output}, {"--report", flags.report}});
  doubt_ending(common, "--report", flags.report, ".html");
  common.warnings.warn(job.warnings);
  job.warnings = common.warnings.all();

  Context context(common.context);
  const io::Reported result = [&] {
    Progress progress;
    return io::run_price_job(context, std::move(job), flags.job, progress.callback(),
                             progress.training_callback());
  }();
  print(common, result, [&] {
    write_output(common, result.report);
    if (flags.report) io::write_whole(*flags.report, result.page());
  });
  return result.partial ? interrupted : done;
}

}  // namespace

ExitStatus run_price(const CommonFlags& common, const PriceFlags& flags) {
  auto job = read_job(flags.job);
  return std::visit([&](auto& given) { return run_job(common, flags, given); }, job);
}

}  // namespace gridstride::cli
