#include "io/jobs/calibration_runs.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "finance/assets/fit_check.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "gridstride/calibration.hpp"
#include "io/markets/equity_model_file.hpp"
#include "io/reports/surface_report.hpp"
#include "runtime/ranks.hpp"
#include "runtime/resources.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::io {
namespace {

/// The job's own settings are for its book, so the check keeps only those that describe the paths.
template <class Job>
AnyJob with_check_settings(Job job) {
  job.simulation = {.paths = 65'536,
                    .seed = job.simulation.seed,
                    .greeks = Greeks::none,
                    .scheme = job.simulation.scheme,
                    .sampler = Sampler::sobol,
                    .precision = job.simulation.precision,
                    .steps_per_year = job.simulation.steps_per_year,
                    .steps_per_period = job.simulation.steps_per_period};
  return job;
}

const EquityMarket& fitted_market(const EquityJob& job) {
  const auto is_fitted = [](const Asset& asset) { return asset.fit.has_value(); };
  if (!job.market || std::ranges::none_of(job.market->assets, is_fitted))
    refuse(
        "this equity job fits nothing; an asset needs 'calibrate', a file of option prices or volatilities");
  return *job.market;
}

std::vector<Estimate> simulate_quotes(Context& context, const PriceJob& job, const Simulation& simulation) {
  const Calibration fit = job.model.calibration.value_or(Calibration{});
  std::vector<SwaptionQuote> quotes = fit.quotes;
  std::ranges::copy_if(fit.smile, std::back_inserter(quotes), finance::rates::is_liquid);
  return quotes.empty() ? std::vector<Estimate>()
                        : simulate_volatilities(context, job.model, quotes, simulation);
}

/// Each asset takes a run of its own.
SimulatedQuotes simulate_quotes(Context& context, const EquityJob& job, const Simulation& simulation) {
  const EquityMarket& market = fitted_market(job);
  SimulatedQuotes simulated(market.assets.size());
  bool going = true;
  for (std::int64_t k = 0; k < std::ssize(simulated) && !context.resources().ranks->any(!going); ++k) {
    const Asset& asset = market.assets[k];
    if (!asset.fit) continue;
    Simulation own = simulation;
    own.progress = [&](std::int64_t done, std::int64_t total) {
      return going = simulation.progress((k * total) + done, std::ssize(simulated) * total);
    };
    simulated[k] = finance::assets::FitCheck(market, asset, *asset.fit).volatilities(context, own);
  }
  return simulated;
}

Reported fit_reports(const PriceJob& job, const std::vector<Estimate>& simulated, const Run& run,
                     const std::string& machine) {
  const Calibration fit = job.model.calibration.value_or(Calibration{});
  return {
      .report = [=](Format format) { return calibration_report(format, job, fit, simulated, run, machine); },
      .page = [fit, warnings = job.warnings] { return calibration_page(fit, warnings); }};
}

Reported fit_reports(const EquityJob& job, const SimulatedQuotes& simulated, const Run& run,
                     const std::string& machine) {
  const auto fit = std::make_shared<const SurfaceReport>(SurfaceReport{
      fitted_market(job), simulated, job.simulation, run, machine, job.market_lines, job.warnings});
  return {
      .report =
          [fit](Format format) { return format == Format::table ? surface_table(*fit) : surface_json(*fit); },
      .page = [fit] { return surface_page(*fit); }};
}

template <class Job>
Reported check_job(Context& context, Job& job, const std::string& name, const ProgressCallback& progress) {
  const runtime::Stopwatch stopwatch;
  bool stopped = false;
  Simulation simulation = job.simulation;
  simulation.progress = [&](std::int64_t done, std::int64_t total) {
    stopped = stopped || !progress(done, total);
    return !stopped;
  };
  decltype(simulate_quotes(context, job, simulation)) simulated;
  if (simulation.paths != 0)
    simulated = located(name, [&] { return simulate_quotes(context, job, simulation); });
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
  Reported reported = fit_reports(job, simulated, run, context.description());
  reported.warnings = job.warnings;
  reported.partial = stopped;
  return reported;
}

}  // namespace

AnyJob calibration_job_from(const JobSource& source) {
  if (is_equity_job(source)) {
    EquityJob job = equity_model_job_from(source);
    located(source.name().string(), [&] { fitted_market(job); });
    return with_check_settings(std::move(job));
  }
  PriceJob job = model_job_from(source);
  require(job.model.calibration.has_value(), "{}: [model] needs 'calibrate', a file of swaption volatilities",
          source.name().string());
  return with_check_settings(std::move(job));
}

Reported check_calibration(Context& context, AnyJob job, const std::string& name,
                           const ProgressCallback& progress) {
  return std::visit([&](auto& given) { return check_job(context, given, name, progress); }, job);
}

std::string saved_model_text(const AnyJob& job) {
  const auto* rates = std::get_if<PriceJob>(&job);
  return rates != nullptr ? model_text(rates->model)
                          : equity_model_text(fitted_market(std::get<EquityJob>(job)));
}

}  // namespace gridstride::io
