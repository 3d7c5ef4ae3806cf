#include "io/jobs/job_runs.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "finance/equity/engine.hpp"
#include "finance/rates/book/book.hpp"
#include "finance/rates/fit/quote_checks.hpp"
#include "gridstride/calibration.hpp"
#include "io/reports/price_report.hpp"
#include "runtime/ranks.hpp"
#include "runtime/resources.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::io {
namespace {

finance::BookValue value_job(Context& context, const PriceJob& job, const std::string& name) {
  const runtime::Stopwatch stopwatch;
  const finance::rates::Book book(job.model, job.book,
                                  {.greeks = job.simulation.greeks,
                                   .per_trade = job.simulation.per_trade,
                                   .places = job.trade_places,
                                   .threads = context.resources().threads});
  finance::BookValue value = located(name, [&] { return value_book(context, book, job.simulation); });
  value.run.seconds = job.calibration_seconds + stopwatch.seconds();
  return value;
}

finance::BookValue value_job(Context& context, const EquityJob& job, const std::string& name) {
  const std::vector contracts = finance::equity::make_contracts(job.model, job.book, job.trade_places);
  return located(name, [&] {
    return finance::equity::value_book(context, job.model, job.book, contracts, job.simulation);
  });
}

}  // namespace

Reported run_price_job(Context& context, AnyJob job, const std::string& name, const PriceOptions& options) {
  const auto priced = [&](auto& given) {
    given.simulation.progress = options.progress;
    given.simulation.training_progress = options.training_progress;
    finance::BookValue value = value_job(context, given, name);
    given.simulation.progress = given.simulation.training_progress = {};
    value.warnings.insert(value.warnings.begin(), given.warnings.begin(), given.warnings.end());
    if (value.run.partial) value.warnings.emplace_back("interrupted; the result is partial");
    return value;
  };
  const PriceJob* rates = std::get_if<PriceJob>(&job);
  const bool lists_payments = rates != nullptr && rates->cash_flows;
  require(!lists_payments || finance::rates::is_dated(rates->model),
          "{}: cash flows have dates, and so need a curve with an index", name);
  finance::BookValue value = std::visit(priced, job);
  std::vector<std::vector<Payment>> payments;
  if (lists_payments) {
    const finance::rates::DatedMarket market(rates->model);
    for (const Trade& trade : rates->book) payments.push_back(market.payments(trade));
  }
  const auto report = std::make_shared<const PriceReport>(
      PriceReport{std::move(job), std::move(value), context.description(), std::move(payments)});
  const auto text = [report, full = options.full_table](Format format) {
    if (format == Format::table) return price_table(*report, full);
    return format == Format::json ? price_json(*report) : price_csv(*report);
  };
  return {text, report->value.warnings, report->value.run.partial, [report] { return price_page(*report); },
          [report] { return cash_flow_csv(*report); }};
}

std::pair<Reported, Curve> run_curve_file(const Source& file, const CurveRequest& request,
                                          std::vector<std::string> earlier) {
  const runtime::Stopwatch stopwatch;
  std::vector<MarketLines> lines;
  const Curve whole = curve_from(file, request, lines);
  earlier.insert(earlier.end(), whole.warnings.begin(), whole.warnings.end());
  const Curve curve = request.index ? *whole.curve_of(*request.index) : whole;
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
                    .precision = job.simulation.precision,
                    .steps_per_period = job.simulation.steps_per_period};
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
  std::vector<SwaptionQuote> quotes = fit.quotes;
  std::ranges::copy_if(fit.smile, std::back_inserter(quotes), finance::rates::is_liquid);
  if (simulation.paths != 0 && !quotes.empty())
    simulated = located(name, [&] { return simulate_volatilities(context, job.model, quotes, simulation); });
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
