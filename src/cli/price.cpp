#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "gridstride/gridstride.hpp"
#include "io/file.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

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

ExitStatus run_price(const CommonFlags& common, const PriceFlags& flags) {
  PriceJob job = read_price_job(flags.job);
  Simulation& simulation = job.simulation;
  flags.apply(common, simulation);
  if (flags.greeks) simulation.greeks = io::choose<Greeks>("--greeks", *flags.greeks);
  simulation.per_trade = flags.per_trade;
  if (flags.ladder) simulation.ladder = {-0.01, -0.005, -0.0025, -0.001, 0.001, 0.0025, 0.005, 0.01};
  check_output(common.output, job.sources);
  check_output(flags.report, job.sources);
  require(!flags.report || flags.report != common.output, "-o and --report name the same file");
  warn(job.warnings);

  Context context(common.context);
  const PriceResult result = located(
      flags.job, [&] { return price(context, job.model, job.book, Progress().watching(simulation)); });
  const Report report = [&](io::Format format) {
    return io::price_report(format, job, result, context.description());
  };
  print(common, report, [&] {
    write_output(common, report);
    if (flags.report) io::write_whole(*flags.report, io::html_report(job, result, context.description()));
  });
  warn(result.warnings);
  if (!result.run.partial) return done;
  tell("warning", fmt::format("interrupted; the result is partial, from {} paths", result.run.paths));
  return interrupted;
}

}  // namespace gridstride::cli
