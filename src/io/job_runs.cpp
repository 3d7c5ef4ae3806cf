#include "io/job_runs.hpp"

#include "core/require.hpp"
#include "gridstride/calibration.hpp"
#include "runtime/ranks.hpp"
#include "runtime/resources.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::io {
namespace {

template <class Job, class... Found>
Reported reported(std::string machine, Job job, auto result, Found... more) {
  const auto kept = std::make_shared<const std::tuple<Job, decltype(result), Found..., std::string>>(
      std::move(job), std::move(result), std::move(more)..., std::move(machine));
  return {
      .report =
          [kept](Format format) {
            return std::apply([&](const auto&... parts) { return price_report(format, parts...); }, *kept);
          },
      .warnings = std::get<1>(*kept).warnings,
      .partial = std::get<1>(*kept).run.partial,
      .page =
          [kept] { return std::apply([](const auto&... parts) { return html_report(parts...); }, *kept); }};
}

}  // namespace

Reported run_price_job(Context& context, AnyJob job, const std::string& name,
                       const ProgressCallback& progress, const ProgressCallback& training_progress) {
  const auto priced = [&](auto& given) {
    given.simulation.progress = progress;
    given.simulation.training_progress = training_progress;
    auto result = price(context, given.model, given.book, given.simulation);
    given.simulation.progress = given.simulation.training_progress = {};
    result.warnings.insert(result.warnings.begin(), given.warnings.begin(), given.warnings.end());
    if (result.run.partial) result.warnings.emplace_back("interrupted; the result is partial");
    return result;
  };
  const auto run = [&]<class Job>(Job& given) {
    if constexpr (std::is_same_v<Job, EquityJob>) {
      // These come first, so that nothing slow is left to do when a run is interrupted.
      ClosedForms exact = closed_forms(given.model, given.book);
      EquityResult result = priced(given);
      return reported(context.description(), std::move(given), std::move(result), std::move(exact));
    } else {
      PriceResult result = priced(given);
      return reported(context.description(), std::move(given), std::move(result));
    }
  };
  return located(name, [&] { return std::visit(run, job); });
}

std::pair<Reported, Curve> run_curve_file(const Source& file, const CurveRequest& request,
                                          std::vector<std::string> earlier) {
  const runtime::Stopwatch stopwatch;
  std::vector<MarketLines> lines;
  const Curve curve = curve_from(file, request, lines);
  earlier.insert(earlier.end(), curve.warnings.begin(), curve.warnings.end());
  // A bootstrap always runs on the CPU in f64.
  const auto run = ArrayRun::on(Context::cpu(1), Precision::f64, stopwatch.seconds(), earlier);
  return {{[=](Format format) { return curve_report(format, curve, lines, run); }, earlier}, curve};
}

void prepare_calibration(PriceJob& job, const std::string& name) {
  require(job.model.calibration.has_value(), "{}: [model] needs 'calibrate', a file of swaption volatilities",
          name);
  // The job's own settings are for its book.
  job.simulation = {.paths = 65'536,
                    .seed = job.simulation.seed,
                    .scheme = job.simulation.scheme,
                    .sampler = Sampler::sobol,
                    .precision = job.simulation.precision};
}

Reported check_calibration(Context& context, PriceJob job, const std::string& name,
                           const ProgressCallback& progress) {
  const Calibration fit = job.model.calibration.value_or(Calibration{});
  const runtime::Stopwatch stopwatch;
  bool stopped = false;
  Simulation simulation = job.simulation;
  simulation.progress = [&](std::int64_t done, std::int64_t total) {
    stopped = stopped || !progress(done, total);
    return !stopped;
  };
  std::vector<Estimate> simulated;
  if (simulation.paths != 0)
    simulated =
        located(name, [&] { return simulate_volatilities(context, job.model, fit.quotes, simulation); });
  stopped = context.resources().ranks->any(stopped);
  if (stopped) {
    simulated.clear();
    job.warnings.emplace_back("interrupted; the fit is whole, but was not checked by simulation");
  }
  const Run run{.device = context.device(),
                .paths = simulated.empty() ? 0 : simulation.paths.value_or(0),
                .partial = stopped,
                .seconds = job.calibration_seconds + stopwatch.seconds(),
                .ranks = context.ranks()};
  return {
      .report = [=, machine = context.description()](
                    Format format) { return calibration_report(format, job, fit, simulated, run, machine); },
      .warnings = job.warnings,
      .partial = stopped};
}

}  // namespace gridstride::io
