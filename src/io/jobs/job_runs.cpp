#include "io/jobs/job_runs.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "finance/assets/closed_forms.hpp"
#include "finance/assets/price.hpp"
#include "finance/equity/engine.hpp"
#include "finance/pricing/driver.hpp"
#include "finance/rates/book/book.hpp"
#include "io/jobs/job_tables.hpp"
#include "io/reports/price_report.hpp"
#include "runtime/resources.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::io {
namespace {

finance::BookValue value_job(Context& context, const PriceJob& job, const std::string& name,
                             bool by_formulas) {
  const runtime::Stopwatch stopwatch;
  const finance::rates::Book book(job.model, job.book,
                                  {.greeks = job.simulation.greeks,
                                   .per_trade = job.simulation.per_trade,
                                   .places = job.trade_places,
                                   .threads = context.resources().threads});
  if (const Trade* simulated = book.first_simulated(); by_formulas && simulated != nullptr)
    refuse(
        "{}: it has no closed form; price it by simulation. On a curve with an index, swaps and FRAs have "
        "one, "
        "and so have the European options that the quotes of 'calibrate' cover",
        finance::place_of<Trade>(job.book, job.trade_places, *simulated));
  finance::BookValue value = located(name, [&] { return value_book(context, book, job.simulation); });
  value.run.seconds = job.calibration_seconds + stopwatch.seconds();
  return value;
}

finance::BookValue value_by_formulas(const Context& context, const EquityJob& job,
                                     const EquityMarket& market) {
  finance::require_greeks_if_per_trade(job.simulation);
  finance::BookValue value =
      finance::assets::value_by_formulas(market, job.book, job.trade_places, job.simulation);
  value.run.device = context.device();
  finance::assets::warn_of_percentages(market, value.warnings);
  if (!job.ladders.spot.empty() || !job.ladders.volatility.empty())
    value.warnings.emplace_back("closed forms have no ladders, so those are left out");
  return value;
}

finance::BookValue value_job(Context& context, EquityJob& job, const std::string& name, bool by_formulas) {
  if (by_formulas) use_a_market(job);
  if (job.market) {
    const runtime::Stopwatch stopwatch;
    finance::BookValue value =
        by_formulas ? value_by_formulas(context, job, *job.market)
                    : finance::assets::value_book(context, *job.market, job.book, job.trade_places,
                                                  job.simulation, job.ladders);
    value.run.seconds = job.calibration_seconds + stopwatch.seconds();
    return value;
  }
  const std::vector contracts = finance::equity::make_contracts(job.model, job.book, job.trade_places);
  return located(name, [&] {
    return finance::equity::value_book(context, job.model, job.book, contracts, job.simulation);
  });
}

}  // namespace

void add_job_warnings(std::vector<std::string>& warnings, const std::vector<std::string>& of_job,
                      const Run& run) {
  warnings.insert(warnings.begin(), of_job.begin(), of_job.end());
  if (run.partial) warnings.emplace_back("interrupted; the result is partial");
}

Reported run_price_job(Context& context, AnyJob job, const std::string& name, const PriceOptions& options) {
  const auto priced = [&](auto& given) {
    given.simulation.progress = options.progress;
    given.simulation.training_progress = options.training_progress;
    finance::BookValue value = value_job(context, given, name, options.by_formulas);
    given.simulation.progress = given.simulation.training_progress = {};
    add_job_warnings(value.warnings, given.warnings, value.run);
    return value;
  };
  PriceJob* rates = std::get_if<PriceJob>(&job);
  const bool lists_payments = rates != nullptr && rates->cash_flows && finance::rates::is_dated(rates->model);
  if (rates != nullptr && rates->cash_flows && !lists_payments) {
    const auto scripts = std::ranges::count(rates->book, TradeType::script, &Trade::type);
    require(scripts > 0, "{}: cash flows have dates, and so need a curve with an index", name);
    if (scripts < std::ssize(rates->book))
      rates->warnings.emplace_back(
          "only scripted trades have their cash flows listed, since the curve has no index");
  }
  finance::BookValue value = std::visit(priced, job);
  std::vector<std::vector<Payment>> payments;
  if (lists_payments) {
    const finance::rates::DatedMarket market(rates->model);
    for (const Trade& trade : rates->book)
      payments.push_back(trade.type == TradeType::script ? std::vector<Payment>() : market.payments(trade));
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
  return {{.report = [=](Format format) { return curve_report(format, curve, lines, run); },
           .warnings = earlier,
           .page = [=] { return curve_page(curve, lines, earlier); }},
          curve};
}

std::pair<Reported, Curve> run_curve_job(const JobSource& source) {
  const TomlTable top(source);
  static_cast<void>(read_job_kind(top));
  top.table("curve").allow(curve_file_keys);
  const auto [file, request] = read_curve_keys(top);
  return run_curve_file(file, request);
}

}  // namespace gridstride::io
