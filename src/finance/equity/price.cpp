/// Prices an equity book: early exercise on grids, and the rest through the Monte Carlo driver.
#include "finance/equity/certain_value.hpp"
#include "finance/equity/closed_form.hpp"
#include "finance/equity/engine.hpp"
#include "finance/equity/grid/bounds.hpp"
#include "finance/equity/grid/early_exercise.hpp"
#include "finance/equity/heavy_tails.hpp"
#include "finance/equity/warnings.hpp"
#include "finance/pricing/driver.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace finance::equity {
namespace {

/// Sets the `known` value of each trade with early exercise.
void solve_early_exercise(const EquityModel& model, const Simulation& simulation, int threads,
                          std::span<Contract> book, const TrainingWatch& watch) {
  std::vector<Contract*> unsolved;
  std::vector<Contract> terms;
  for (Contract& contract : book) {
    if (!is_early(contract)) continue;
    if (has_no_volatility(model)) {
      contract.known = kept_apart(grid::best_forward(
          spot_and_carry(model), grid::schedule_of(contract, simulation.steps_per_year), contract.payoff));
    } else {
      unsolved.push_back(&contract);
      terms.push_back(contract);
    }
  }
  if (terms.empty()) return;
  const std::vector<GridValue> values =
      value_early_exercise(model, terms, simulation.steps_per_year, simulation.greeks, threads, watch);
  for (std::size_t k = 0; k < values.size(); ++k) {
    unsolved[k]->known = kept_apart(values[k].sensitivities);
    unsolved[k]->grid_error = values[k].uncertainty;
  }
}

bool may_be_exercised_early(const Option& option) {
  return option.type == OptionType::american || option.type == OptionType::bermudan;
}

/// Gives the European's closed form to each option whose early exercise can never pay.
void set_worthless_exercise(const EquityModel& model, std::span<const Option> book,
                            std::span<Contract> contracts) {
  std::vector<std::size_t> indices;
  for (std::size_t t = 0; t < book.size(); ++t) {
    if (may_be_exercised_early(book[t]) && is_simulated(contracts[t])) indices.push_back(t);
  }
  const auto values = exact_values(model, picked<Contract>(contracts, indices));
  for (std::size_t k = 0; k < indices.size(); ++k) contracts[indices[k]].known = kept_apart(values[k]);
}

void set_closed_form(const EquityModel& model, PositionValue& value,
                     const std::optional<Sensitivities>& held) {
  if (!held) return;
  Value& exact = value.closed_form.emplace(Value{{(*held)[worth]}, value.greeks});
  for (GreekList& list : exact.greeks)
    list.values = {{greek_from(*held, greek_named(list.name), spot_and_carry(model).spot)}};
}

}  // namespace

BookValue value_book(Context& context, const EquityModel& model, std::span<const Option> book,
                     std::span<const Contract> contracts, const Simulation& simulation) {
  const runtime::TraceRange range("gridstride::price");
  require(simulation.ladder.empty(),
          "a ladder shifts a curve of rates, and an equity model has none; its Greeks include gamma");
  // The closed forms come first, so that nothing slow is left to do when a run is interrupted.
  const HeldValues exact = held_values(model, contracts);
  const runtime::Stopwatch stopwatch;
  std::vector bounded(contracts.begin(), contracts.end());
  // Replayed draws take the payoffs as they are written.
  if (!simulation.normals) {
    set_worthless_exercise(model, book, bounded);
    bound_heavy_tails(simulated(model), bounded);
  }
  const Engine engine(model, bounded, simulation);
  const auto prepare = [&](runtime::Resources& resources, std::span<Contract> trades,
                           const TrainingWatch& watch) {
    solve_early_exercise(model, simulation, resources.threads, trades, watch);
  };
  BookValue value =
      price_book(context, engine, std::span(std::as_const(bounded)), simulation, {.prepare = prepare});
  value.run.seconds = stopwatch.seconds();
  set_closed_form(model, value.book, exact.book);
  for (std::size_t t = 0; t < value.trades.size(); ++t) {
    PositionValue& trade = value.trades[t];
    trade.id = book[t].id;
    set_closed_form(model, trade, exact.trades[t]);
    // Where early exercise never pays, the price is the European's, and is its own bound.
    if (may_be_exercised_early(book[t]) && !trade.upper) trade.upper = trade.price;
  }
  warn_of_suspect_input(model, bounded, value);
  if (simulation.target_error) warn_if_grids_miss(*simulation.target_error, value);
  if (!simulation.normals) warn_of_misses(value);
  return value;
}

}  // namespace finance::equity

EquityResult price(Context& context, const EquityModel& model, std::span<const Option> book,
                   const Simulation& simulation) {
  using namespace finance::equity;
  const finance::BookValue value = value_book(context, model, book, make_contracts(model, book), simulation);
  const auto as_map = [](const finance::GreekLists& lists) {
    EquityGreeks greeks;
    for (const finance::GreekList& list : lists) greeks[greek_named(list.name)] = list.values.at(0);
    return greeks;
  };
  EquityResult result{value.book.price,  {},        as_map(value.book.greeks),
                      value.convergence, value.run, value.warnings};
  for (const finance::PositionValue& trade : value.trades)
    result.trades.push_back({trade.id, trade.price, as_map(trade.greeks), trade.upper, trade.method});
  return result;
}

}  // namespace gridstride
