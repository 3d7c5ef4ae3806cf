#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "gridstride/gridstride.hpp"
#include "io/numbers.hpp"
#include "io/words.hpp"

namespace gridstride::cli {
namespace {

void apply_flags(const CommonFlags& common, const PriceFlags& flags, Simulation& simulation) {
  if (common.precision) simulation.precision = io::choose<Precision>("--precision", *common.precision);
  if (flags.paths) simulation.paths = io::parse_count<std::int64_t>("--paths", *flags.paths);
  if (flags.seed) simulation.seed = io::parse_count<std::uint64_t>("--seed", *flags.seed);
  if (flags.greeks) simulation.greeks = io::choose<Greeks>("--greeks", *flags.greeks);
  if (flags.scheme) simulation.scheme = io::choose<Scheme>("--scheme", *flags.scheme);
  if (flags.sampler) {
    simulation.sampler = io::choose<Sampler>("--sampler", *flags.sampler);
    simulation.normals.reset();
  }
}

PriceResult price_with_progress(Context& context, PriceJob& job) {
  Progress progress;
  job.simulation.progress = [&](std::int64_t done, std::int64_t total) {
    return progress.update(done, total);
  };
  PriceResult result = price(context, job.model, job.book, job.simulation);
  job.simulation.progress = {};
  return result;
}

}  // namespace

ExitStatus run_price(const CommonFlags& common, const PriceFlags& flags) {
  PriceJob job = read_price_job(flags.job);
  apply_flags(common, flags, job.simulation);
  check_output(common, job.sources);
  for (const std::string& warning : job.warnings) tell("warning", warning);

  Context context(common.context);
  const PriceResult result = located(flags.job, [&] { return price_with_progress(context, job); });
  emit(common,
       [&](io::Format format) { return io::price_report(format, job, result, context.description()); });
  for (const std::string& warning : result.warnings) tell("warning", warning);
  if (!result.run.partial) return done;
  tell("warning", fmt::format("interrupted; the result is partial, from {} paths", result.run.paths));
  return interrupted;
}

}  // namespace gridstride::cli
