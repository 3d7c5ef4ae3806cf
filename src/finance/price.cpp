#include <algorithm>
#include <cmath>
#include <vector>

#include "core/require.hpp"
#include "finance/valuation.hpp"
#include "finance/warnings.hpp"
#include "gridstride/rates.hpp"
#include "runtime/ranks.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace {

using namespace finance;

constexpr std::size_t max_rungs = 100;
/// The tables of a book take memory in proportion to its options and their flows.
constexpr std::size_t max_flows = 50'000'000;

std::vector<Position> make_positions(const LiborMarketModel& given, std::span<const Trade> book,
                                     std::vector<std::string>& warnings) {
  require(!book.empty() && book.size() <= Trade::max_per_book,
          "the book has {} trades; it must have from 1 to {}", book.size(), Trade::max_per_book);
  const Model model(given);
  std::vector<Position> positions;
  GroupedWarnings of_trades;
  std::size_t flows = 0;
  for (const Trade& trade : book) {
    for (const Right& right : positions.emplace_back(make_position(given, model, trade, of_trades)).rights)
      flows += right.flows.size();
    require(flows <= max_flows, "the book's options hold more than {} cash flows; split it", max_flows);
  }
  of_trades.append_to(warnings);
  return positions;
}

std::vector<double> ladder_shifts(std::vector<double> shifts) {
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

/// Empty if the caller ends the run, since rungs on different paths do not compare. A shift that the model
/// cannot take is left out, so that it does not cost the rest of the run.
std::vector<LadderRung> climb_ladder(runtime::Resources& resources, const LiborMarketModel& given,
                                     const Valuation& base, const Simulation& simulation,
                                     const std::vector<double>& wanted, std::int64_t paths, Passes& passes,
                                     std::vector<std::string>& warnings) {
  std::vector<double> shifts;
  std::vector<parallel::BatchSums> prices;
  std::vector<GreekSums> deltas;
  for (const double shift : wanted) {
    if (!passes.go_on()) return {};
    try {
      const LiborMarketModel model = shifted(given, shift);
      const Valuation valuation(resources, model, {base.book().begin(), base.book().end()}, simulation,
                                Greeks::delta, passes.training());
      const Pass pass = valuation.run(valuation.book(), {paths}, passes);
      if (!pass.greeks || !pass.finished) return {};
      shifts.push_back(shift);
      prices.push_back(pass.total());
      deltas.push_back(RiskMap::parallel_delta(*pass.greeks));
    } catch (const InputError& error) {
      warnings.push_back(
          fmt::format("the ladder leaves out its shift of {:g} bp: {}", 1e4 * shift, error.what()));
      passes.skip();
    }
  }
  if (shifts.size() < 2 || std::ranges::count(shifts, 0) == 0) return {};
  std::vector<LadderRung> ladder;
  const parallel::BatchSums& unshifted = prices[std::ranges::find(shifts, 0) - shifts.begin()];
  for (std::size_t k = 0; k < shifts.size(); ++k) {
    const std::size_t below = k == 0 ? 0 : k - 1;
    const std::size_t above = std::min(k + 1, shifts.size() - 1);
    ladder.push_back(
        {.shift = shifts[k],
         .change = prices[k].less(unshifted).estimates()[0],
         .parallel_delta = deltas[k].estimates()[0],
         .gamma = deltas[above].less(deltas[below], 1 / (shifts[above] - shifts[below])).estimates()[0]});
  }
  return ladder;
}

PriceResult price_on_rank(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                          const Simulation& simulation) {
  const runtime::TraceRange range("gridstride::price");
  const runtime::Stopwatch stopwatch;
  const std::vector<double> shifts = ladder_shifts(simulation.ladder);
  PriceResult result;
  runtime::Ranks& ranks = *context.resources().ranks;
  Passes passes(ranks, simulation);
  const Valuation valuation(context.resources(), model, make_positions(model, book, result.warnings),
                            simulation, simulation.greeks, passes.training());
  warn_of_slips(model, valuation.model(), book, valuation.book(), result.warnings);

  passes.plan(1, std::ssize(book), std::ssize(shifts));
  const Pass whole = valuation.run(valuation.book(), valuation.goal(), passes);
  const std::int64_t paths = whole.prices.paths();
  const std::vector<Estimate> prices = whole.prices.estimates();
  result.price = prices[0];
  result.trades.reserve(book.size());
  for (std::size_t t = 0; t < book.size(); ++t) result.trades.push_back({book[t].id, prices[1 + t]});
  result.greeks = valuation.greeks(whole);
  result.convergence = whole.total().convergence();

  passes.keeping_results(ranks, [&] {
    result.ladder = climb_ladder(context.resources(), model, valuation, simulation, shifts, paths, passes,
                                 result.warnings);
    for (std::size_t t = 0; simulation.per_trade && t < book.size() && passes.go_on(); ++t) {
      result.trades[t].greeks =
          valuation.greeks(valuation.run(valuation.book().subspan(t, 1), {paths}, passes));
    }
  });
  result.run = {.device = {}, .paths = paths, .partial = !passes.complete(), .seconds = stopwatch.seconds()};
  parallel::warn_if_missed(simulation.target_error, result.price, result.run, result.warnings);
  return result;
}

}  // namespace

PriceResult price(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                  const Simulation& simulation) {
  return runtime::spread_run(context,
                             [&](Context& own) { return price_on_rank(own, model, book, simulation); });
}

}  // namespace gridstride
