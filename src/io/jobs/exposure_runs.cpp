#include <algorithm>

#include "finance/exposure/exposure_value.hpp"
#include "io/jobs/job_runs.hpp"
#include "io/reports/exposure_report.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::io {
namespace {

const LiborMarketModel& model_for_exposure(PriceJob& job) {
  return job.model;
}

const EquityMarket& model_for_exposure(EquityJob& job) {
  use_a_market(job);
  return job.market.value();  // NOLINT(bugprone-unchecked-optional-access): it has just been given one
}

/// Puts the job's name in front of a refusal, unless that starts with a trade's file and line.
template <class Job>
finance::exposure::ExposureValue simulate_job(Context& context, Job& job, const Simulation& simulation,
                                              const std::string& name) try {
  return finance::exposure::simulate_exposure(context, model_for_exposure(job), job.book, job.trade_places,
                                              job.exposure, simulation);
} catch (const InputError& error) {
  const std::string_view message = error.what();
  if (std::ranges::any_of(job.trade_places,
                          [&](const std::string& place) { return message.starts_with(place); }))
    throw;
  refuse("{}: {}", name, message);
}

}  // namespace

Reported run_exposure_job(Context& context, AnyJob job, const std::string& name,
                          const PriceOptions& options) {
  const auto simulated = [&](auto& given) {
    const runtime::Stopwatch stopwatch;
    // A job's ladder is for its price.
    given.simulation.ladder.clear();
    Simulation simulation = given.simulation;
    simulation.progress = options.progress;
    simulation.training_progress = options.training_progress;
    finance::exposure::ExposureValue value = simulate_job(context, given, simulation, name);
    // No control variate corrects an exposure, so the report must not name one.
    given.simulation.control_variates = false;
    value.result.run.seconds = given.calibration_seconds + stopwatch.seconds();
    add_job_warnings(value.result.warnings, given.warnings, value.result.run);
    return value;
  };
  auto [result, greeks] = std::visit(simulated, job);
  finance::BookValue cva;
  cva.book.price = result.cva;
  cva.book.greeks = std::move(greeks);
  cva.convergence = std::move(result.convergence);
  cva.run = result.run;
  cva.warnings = result.warnings;
  const auto report = std::make_shared<const ExposureReport>(ExposureReport{
      {.job = std::move(job), .value = std::move(cva), .machine = context.description(), .subject = "CVA"},
      static_cast<const Adjustments&>(result),
      std::move(result.netting_sets)});
  const auto text = [report, full = options.full_table](Format format) {
    if (format == Format::table) return exposure_table(*report, full);
    return format == Format::json ? exposure_json(*report) : exposure_csv(*report);
  };
  return {text, result.warnings, result.run.partial, [report] { return exposure_page(*report); }};
}

}  // namespace gridstride::io
