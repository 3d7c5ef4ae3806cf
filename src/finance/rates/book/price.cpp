/// Prices a rates book through the driver, with a ladder of shifted curves.
#include <algorithm>
#include <cmath>

#include "finance/pricing/driver.hpp"
#include "finance/rates/book/book.hpp"
#include "finance/script/with_scripts.hpp"
#include "gridstride/calibration.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace finance::rates {
namespace {

std::vector<double> ladder_shifts(std::vector<double> shifts) {
  constexpr std::size_t max_rungs = 100;
  require(shifts.size() <= max_rungs, "the ladder has {} shifts; it may have {}", shifts.size(), max_rungs);
  for (const double shift : shifts)
    require(std::abs(shift) <= 0.2, "the ladder has a shift of {}; write a decimal, or \"25bp\"", shift);
  shifts.push_back(0);
  std::ranges::sort(shifts);
  shifts.erase(std::ranges::unique(shifts).begin(), shifts.end());
  return shifts.size() > 1 ? shifts : std::vector<double>{};
}

LiborMarketModel shifted(const LiborMarketModel& given, double shift, int threads) {
  LiborMarketModel model = given;
  for (double& forward : model.forwards) forward += shift;
  if (given.curve) model.curve = given.curve->shifted(shift);
  if (fitted_on_its_curve(given)) fit_to_curve(model, threads);
  return model;
}

/// The book on one shifted curve. It has no sums if nothing is simulated.
struct Rung {
  double shift;
  double closed_value;
  double closed_delta;
  std::optional<montecarlo::BatchSums> price{};
  std::optional<GreekSums> delta{};
};

/// Returns `scale` times the difference of two rungs' values, each of which is a closed form plus any sums.
template <class Sums>
Estimate difference(double closed, const std::optional<Sums>& sums, const std::optional<Sums>& other,
                    double scale) {
  Estimate estimate = sums && other ? sums->minus(*other, scale).estimates()[0] : Estimate{0, 0};
  estimate.value += scale * closed;
  return estimate;
}

std::vector<LadderRung> ladder_of(const std::vector<Rung>& rungs) {
  const auto unshifted = std::ranges::find(rungs, 0, &Rung::shift);
  std::vector<LadderRung> ladder;
  for (std::size_t k = 0; rungs.size() > 1 && unshifted != rungs.end() && k < rungs.size(); ++k) {
    const Rung& rung = rungs[k];
    const Rung& below = rungs[k == 0 ? 0 : k - 1];
    const Rung& above = rungs[std::min(k + 1, rungs.size() - 1)];
    Estimate delta = rung.delta ? rung.delta->estimates()[0] : Estimate{0, 0};
    delta.value += rung.closed_delta;
    ladder.push_back(
        {.shift = rung.shift,
         .change = difference(rung.closed_value - unshifted->closed_value, rung.price, unshifted->price, 1),
         .parallel_delta = delta,
         .gamma = difference(above.closed_delta - below.closed_delta, above.delta, below.delta,
                             1 / (above.shift - below.shift))});
  }
  return ladder;
}

/// Fills in the ladder, unless the caller ends the run, since rungs on different paths do not compare. A
/// shift that the model cannot take is left out, so that it does not cost the rest of the run.
void price_shifted_curves(runtime::Resources& resources, const Book& book, Simulation simulation,
                          int step_parts, std::span<const double> shifts, RunProgress& progress,
                          BookValue& value) {
  simulation.greeks = Greeks::delta;
  std::vector<Rung> rungs;
  for (const double shift : shifts) {
    if (!progress.go_on()) return;
    try {
      const LiborMarketModel model = shifted(book.given(), shift, resources.threads);
      const Book moved = book.in(model);
      if (moved.positions().empty()) {
        rungs.push_back({shift, moved.closed_value(), moved.closed_delta()});
        progress.run([](const ProgressCallback& report) { return !report || report(1, 1); });
        continue;
      }
      const script::WithScripts undivided(moved.engine(simulation));
      std::vector<Position> positions = moved.positions();
      undivided.prepare_scripts(resources, positions, simulation, /*bounds=*/false, progress.training());
      const auto engine = undivided.with_steps_divided(step_parts);
      const PassSums pass =
          Valuation(resources, engine, std::move(positions), simulation, progress.training())
              .run(resources, {}, {value.run.paths}, progress);
      if (!pass.greeks || !pass.finished) return;
      rungs.push_back({shift, moved.closed_value(), moved.closed_delta(), pass.prices.only(0),
                       QuoteJacobian::parallel_delta(*pass.greeks)});
    } catch (const InputError& error) {
      value.warnings.push_back(
          fmt::format("the ladder leaves out its shift of {:g} bp: {}", 1e4 * shift, error.what()));
      progress.skip();
    }
  }
  value.ladder = ladder_of(rungs);
}

/// Does for a book that needs no paths what the driver does for any other.
BookValue without_paths(Context& context, const Book& book, const Simulation& simulation,
                        std::span<const double> shifts) {
  return runtime::run_on_all_ranks(context, [&](Context& own) {
    require_greeks_if_per_trade(simulation);
    RunProgress progress(*own.resources().ranks, simulation);
    progress.plan(std::ssize(shifts));
    BookValue value;
    price_shifted_curves(own.resources(), book, simulation, 1, shifts, progress, value);
    value.run.partial = !progress.complete();
    return value;
  });
}

RateGreeks as_rate_greeks(const GreekLists& lists) {
  RateGreeks greeks;
  for (const GreekList& list : lists) {
    if (list.name == "forwards") greeks.forwards = list.values;
    if (list.name == "volatility") greeks.volatility = list.values;
    for (std::size_t k = 0; k < list.values.size(); ++k) {
      if (list.name == "curve_quotes") greeks.curve_quotes.push_back({list.labels->at(k), list.values[k]});
      if (list.name == "vol_quotes") greeks.vol_quotes.push_back({list.labels->at(k), list.values[k]});
      if (list.name == "parallel_delta") greeks.parallel_delta = list.values[k];
      if (list.name == "parallel_vega") greeks.parallel_vega = list.values[k];
      if (list.name == "time_decay") greeks.time_decay = list.values[k];
    }
  }
  return greeks;
}

}  // namespace

BookValue value_book(Context& context, const Book& book, const Simulation& simulation) {
  const runtime::TraceRange range("gridstride::price");
  const std::vector<double> shifts = ladder_shifts(simulation.ladder);
  const auto follow_up = [&](runtime::Resources& resources, RunProgress& progress, const StepChoice& steps,
                             BookValue& value) {
    price_shifted_curves(resources, book, simulation, steps.parts, shifts, progress, value);
  };
  BookValue value = book.positions().empty()
                        ? without_paths(context, book, simulation, shifts)
                        : price_book(context, script::WithScripts(book.engine(simulation)), book.positions(),
                                     simulation, {std::ssize(shifts), follow_up});
  book.complete(value);
  return value;
}

}  // namespace finance::rates

PriceResult price(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                  const Simulation& simulation) {
  using namespace finance::rates;
  const runtime::Stopwatch stopwatch;
  finance::BookValue value = value_book(context,
                                        Book(model, book,
                                             {.greeks = simulation.greeks,
                                              .per_trade = simulation.per_trade,
                                              .threads = context.resources().threads}),
                                        simulation);
  value.run.seconds = stopwatch.seconds();
  PriceResult result{
      value.book.price, {}, as_rate_greeks(value.book.greeks), value.ladder, value.convergence, value.run,
      value.warnings};
  for (const finance::PositionValue& trade : value.trades)
    result.trades.push_back({trade.id, trade.price, as_rate_greeks(trade.greeks), trade.upper, trade.method,
                             trade.figures, trade.expected_cash_flows});
  return result;
}

std::vector<Payment> cash_flows(const LiborMarketModel& model, const Trade& trade) {
  require(finance::rates::is_dated(model), "cash flows have dates, and so need a curve with an index");
  require(trade.type != TradeType::script, "a script's cash flows are random; price() gives their means");
  finance::rates::check_numbers(trade);
  return finance::rates::DatedMarket(model).payments(trade);
}

std::vector<Estimate> simulate_volatilities(Context& context, const LiborMarketModel& model,
                                            std::span<const SwaptionQuote> swaptions, Simulation simulation) {
  using namespace finance;
  require(rates::is_dated(model), "swaption quotes need a curve of overnight swaps, with an index");
  std::vector<Trade> book;
  for (const SwaptionQuote& quote : swaptions) {
    // Each is out of the money. At the money, receivers have the thinner tail.
    book.push_back({.id = quote.label(),
                    .side = quote.offset > 0 ? Side::payer : Side::receiver,
                    .expiry = quote.expiry,
                    .tenor = quote.tenor,
                    .strike_offset = quote.offset,
                    .index = model.calibration ? model.calibration->swaption_index : std::nullopt});
  }
  simulation.greeks = Greeks::none;
  simulation.per_trade = false;
  simulation.ladder.clear();
  const BookValue value = rates::value_book(
      context, rates::Book(model, book, {.by_quotes = false, .threads = context.resources().threads}),
      simulation);
  const Calendar calendar = rates::DatedMarket(model).calendar();
  std::vector<Estimate> volatilities;
  for (std::size_t k = 0; k < book.size(); ++k) {
    const PositionValue& trade = value.trades[k];
    const std::array option{Optionlet{trade.figures.annuity.value_or(0), swaptions[k].offset,
                                      calendar.time(calendar.expiry({swaptions[k].expiry}))}};
    Estimate& volatility = volatilities.emplace_back(Estimate{trade.figures.normal_volatility.value_or(0)});
    if (trade.price.error)
      volatility.error =
          implied_volatility(option, trade.price.value + *trade.price.error).value - volatility.value;
  }
  return volatilities;
}

}  // namespace gridstride
