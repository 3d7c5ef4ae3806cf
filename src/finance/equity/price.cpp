#include "finance/equity/closed_form.hpp"
#include "finance/equity/engine.hpp"
#include "finance/equity/warnings.hpp"
#include "finance/pricing/driver.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace finance::equity {

BookValue value_book(Context& context, const EquityModel& model, std::span<const Option> book,
                     std::span<const Contract> contracts, const Simulation& simulation) {
  const runtime::TraceRange range("gridstride::price");
  require(simulation.ladder.empty(),
          "a ladder shifts a curve of rates, and an equity model has none; its Greeks include gamma");
  const Engine engine(model, contracts, simulation);
  const auto follow_up = [&](runtime::Resources& /*resources*/, RunProgress& /*progress*/, BookValue& value) {
    warn_of_suspect_input(model, contracts, simulation.steps_per_year, value);
  };
  return price_book(context, engine, book, contracts, simulation, {engine.pass_count(), 0, follow_up});
}

}  // namespace finance::equity

EquityResult price(Context& context, const EquityModel& model, std::span<const Option> book,
                   const Simulation& simulation) {
  using namespace finance::equity;
  const runtime::Stopwatch stopwatch;
  finance::BookValue value = value_book(context, model, book, make_contracts(model, book), simulation);
  value.run.seconds = stopwatch.seconds();
  const auto as_map = [](const finance::GreekLists& lists) {
    EquityGreeks greeks;
    for (const finance::GreekList& list : lists) greeks[greek_named(list.name)] = list.values.at(0);
    return greeks;
  };
  EquityResult result{value.book.price,  {},        as_map(value.book.greeks),
                      value.convergence, value.run, value.warnings};
  for (const finance::PositionValue& trade : value.trades)
    result.trades.push_back({trade.id, trade.price, as_map(trade.greeks)});
  return result;
}

}  // namespace gridstride
