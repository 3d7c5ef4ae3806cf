#include "core/require.hpp"
#include "finance/equity/valuation.hpp"
#include "finance/equity/warnings.hpp"
#include "gridstride/equity.hpp"
#include "runtime/ranks.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace {

EquityResult price_on_rank(Context& context, const EquityModel& model, std::span<const Option> book,
                           const Simulation& simulation) {
  using namespace finance::equity;
  const runtime::TraceRange range("gridstride::price");
  const runtime::Stopwatch stopwatch;
  require(simulation.ladder.empty(),
          "a ladder shifts a curve of rates, and an equity model has none; its Greeks include gamma");
  runtime::Ranks& ranks = *context.resources().ranks;
  finance::Passes passes(ranks, simulation);
  const Valuation valuation(context.resources(), model, make_contracts(model, book), simulation,
                            passes.training());

  passes.plan(valuation.pass_count(), std::ssize(book));
  Values whole = valuation.run(0, book.size(), valuation.goal(), passes);
  EquityResult result;
  result.price = whole.prices[0];
  result.greeks = std::move(whole.greeks);
  result.convergence = std::move(whole.convergence);
  result.trades.reserve(book.size());
  for (std::size_t t = 0; t < book.size(); ++t) {
    result.trades.push_back({book[t].id, whole.prices[1 + t]});
  }
  passes.keeping_results(ranks, [&] {
    for (std::size_t t = 0; simulation.per_trade && t < book.size() && passes.go_on(); ++t)
      result.trades[t].greeks = valuation.run(t, 1, {whole.paths}, passes).greeks;
  });
  result.run = {
      .device = {}, .paths = whole.paths, .partial = !passes.complete(), .seconds = stopwatch.seconds()};
  warn_of_slips(model, book, valuation.book(), simulation.steps_per_year, result);
  parallel::warn_if_missed(simulation.target_error, result.price, result.run, result.warnings);
  return result;
}

}  // namespace

EquityResult price(Context& context, const EquityModel& model, std::span<const Option> book,
                   const Simulation& simulation) {
  return runtime::spread_run(context,
                             [&](Context& own) { return price_on_rank(own, model, book, simulation); });
}

}  // namespace gridstride
