#include "cli/job_flags.hpp"

#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {

void add_job_flags(CommandSet& commands, CLI::App& command, JobFlags& flags, const std::string& paths_help,
                   const std::string& sampler_help) {
  add_argument(command, "job", "JOB.toml", flags.job,
               command.get_name() == "calibrate" ? "The job: a market and a model"
                                                 : "The job: a market, a model and trades");
  add_value(command, "--paths", "N", flags.paths, paths_help);
  add_value(command, "--seed", "S", flags.seed, "Seed of the random numbers (default: the job's, or 1)");
  add_value(command, "--scheme", "NAME", flags.scheme, "Rates: predictor-corrector (the default) or euler");
  add_value(command, "--sampler", "NAME", flags.sampler, sampler_help);
  commands.offer("--scheme", io::names_of<Scheme>);
  commands.offer("--sampler", io::names_of<Sampler>);
}

io::JobSource source_of(const CommonFlags& common, const JobFlags& flags) {
  io::JobSource source(flags.job);
  source.threads = common.context.threads;
  return source;
}

void apply_job_flags(const CommonFlags& common, const JobFlags& flags, Simulation& simulation) {
  if (common.precision) simulation.precision = io::choose<Precision>("--precision", *common.precision);
  if (flags.paths) simulation.paths = io::parse_count<std::int64_t>("--paths", *flags.paths);
  if (flags.seed) simulation.seed = io::parse_count<std::uint64_t>("--seed", *flags.seed);
  if (flags.scheme) {
    simulation.scheme = io::choose<Scheme>("--scheme", *flags.scheme);
    simulation.steps_per_period = std::max(simulation.steps_per_period, 1);  // a scheme fixes the steps
  }
  if (flags.sampler) {
    simulation.sampler = io::choose<Sampler>("--sampler", *flags.sampler);
    simulation.normals.reset();
  }
}

}  // namespace gridstride::cli
