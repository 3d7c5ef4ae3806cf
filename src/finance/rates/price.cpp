/// Prices a rates book through the driver, with a ladder of shifted curves.
#include <algorithm>
#include <cmath>

#include "finance/pricing/driver.hpp"
#include "finance/rates/engine.hpp"
#include "finance/rates/swaption_fit.hpp"
#include "finance/rates/warnings.hpp"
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

LiborMarketModel shifted(const LiborMarketModel& given, double shift) {
  LiborMarketModel model = given;
  for (double& forward : model.forwards) forward += shift;
  if (given.curve) model.curve = given.curve->shifted(shift);
  if (fitted_on_its_curve(given)) fit_to_curve(model);
  return model;
}

/// Fills in the ladder, unless the caller ends the run, since rungs on different paths do not compare. A
/// shift that the model cannot take is left out, so that it does not cost the rest of the run.
void price_shifted_curves(runtime::Resources& resources, const LiborMarketModel& given,
                          const std::vector<Position>& book, Simulation simulation, int step_parts,
                          std::span<const double> wanted, RunProgress& progress, BookValue& value) {
  simulation.greeks = Greeks::delta;
  std::vector<double> shifts;
  std::vector<montecarlo::BatchSums> prices;
  std::vector<GreekSums> deltas;
  for (const double shift : wanted) {
    if (!progress.go_on()) return;
    try {
      const LiborMarketModel model = shifted(given, shift);
      const Engine engine = Engine(model, book, simulation, resources.threads).with_steps_divided(step_parts);
      const PassSums pass = Valuation(resources, engine, book, simulation, progress.training())
                                .run({}, {value.run.paths}, progress);
      if (!pass.greeks || !pass.finished) return;
      shifts.push_back(shift);
      prices.push_back(pass.prices.only(0));
      deltas.push_back(QuoteJacobian::parallel_delta(*pass.greeks));
    } catch (const InputError& error) {
      value.warnings.push_back(
          fmt::format("the ladder leaves out its shift of {:g} bp: {}", 1e4 * shift, error.what()));
      progress.skip();
    }
  }
  if (shifts.size() < 2 || std::ranges::count(shifts, 0) == 0) return;
  const montecarlo::BatchSums& unshifted = prices[std::ranges::find(shifts, 0) - shifts.begin()];
  for (std::size_t k = 0; k < shifts.size(); ++k) {
    const std::size_t below = k == 0 ? 0 : k - 1;
    const std::size_t above = std::min(k + 1, shifts.size() - 1);
    value.ladder.push_back(
        {.shift = shifts[k],
         .change = prices[k].minus(unshifted).estimates()[0],
         .parallel_delta = deltas[k].estimates()[0],
         .gamma = deltas[above].minus(deltas[below], 1 / (shifts[above] - shifts[below])).estimates()[0]});
  }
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
    }
  }
  return greeks;
}

}  // namespace

BookValue value_book(Context& context, const LiborMarketModel& model, const Book& book,
                     const Simulation& simulation) {
  const runtime::TraceRange range("gridstride::price");
  const std::vector<double> shifts = ladder_shifts(simulation.ladder);
  const Engine engine(model, book.positions, simulation, context.resources().threads);
  const auto follow_up = [&](runtime::Resources& resources, RunProgress& progress, const StepChoice& steps,
                             BookValue& value) {
    value.warnings = book.warnings;
    warn_of_suspect_input(model, engine.model(), book.trades, book.positions, value.warnings);
    if (!shifts.empty())
      price_shifted_curves(resources, model, book.positions, simulation, steps.parts, shifts, progress,
                           value);
  };
  return price_book(context, engine, book.trades, book.positions, simulation,
                    {1, std::ssize(shifts), follow_up});
}

}  // namespace finance::rates

PriceResult price(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                  const Simulation& simulation) {
  using namespace finance::rates;
  const runtime::Stopwatch stopwatch;
  finance::BookValue value = value_book(context, model, Book(model, book), simulation);
  value.run.seconds = stopwatch.seconds();
  PriceResult result{
      value.book.price, {}, as_rate_greeks(value.book.greeks), value.ladder, value.convergence, value.run,
      value.warnings};
  for (const finance::PositionValue& trade : value.trades)
    result.trades.push_back({trade.id, trade.price, as_rate_greeks(trade.greeks), trade.upper, trade.method});
  return result;
}

}  // namespace gridstride
