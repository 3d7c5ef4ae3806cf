/// Prices a book on a market of several assets, through the Monte Carlo driver.
#include "finance/assets/price.hpp"

#include "core/grouped_warnings.hpp"
#include "finance/assets/dynamics.hpp"
#include "finance/assets/exercise_rules.hpp"
#include "finance/assets/market.hpp"
#include "finance/pricing/driver.hpp"
#include "finance/pricing/listed_greeks.hpp"
#include "finance/pricing/percent_warning.hpp"
#include "finance/script/with_scripts.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

namespace gridstride {
namespace finance::assets {
namespace {

constexpr std::size_t max_rungs = 100;

struct MovedMarket {
  EquityMarket market;
  double shift;
  std::vector<EquityRung> BookValue::* ladder;
};

std::vector<MovedMarket> moved_markets(const EquityMarket& market, const EquityLadders& ladders) {
  require(std::max(ladders.spot.size(), ladders.volatility.size()) <= max_rungs,
          "a ladder may have at most {} rungs", max_rungs);
  std::vector<MovedMarket> moved;
  for (const double shift : ladders.spot) {
    require(shift > -1 && shift <= 10,
            "a rung of the spot ladder is {}; it must be above -1 and at most 10: 0.05 is 5%", shift);
    moved.push_back({with_spots_moved(market, shift), shift, &BookValue::spot_ladder});
  }
  for (const double shift : ladders.volatility) {
    require(std::abs(shift) < 1,
            "a rung of the volatility ladder is {}; its size must be under 1: 0.01 is one point", shift);
    moved.push_back({with_volatilities_moved(market, shift), shift, &BookValue::volatility_ladder});
  }
  for (const MovedMarket& each : moved)
    located(fmt::format("at the ladder's rung {}", each.shift), [&] { check(each.market); });
  return moved;
}

/// Reprices the book in each moved market, on the draws of the run and with its exercise prepared afresh.
void price_ladders(runtime::Resources& resources, const Engine& engine, std::span<const Contract> book,
                   std::span<const MovedMarket> moved, const Simulation& simulation, RunProgress& progress,
                   BookValue& value) {
  struct Priced {
    PassSums pass;
    double known;
  };
  const auto price_in = [&](const EquityMarket& market) {
    const script::WithScripts own(engine.in_market(market));
    std::vector trades(book.begin(), book.end());
    prepare_exercise(resources, own, trades, simulation, progress.training());
    own.prepare_scripts(resources, trades, simulation, /*bounds=*/false, progress.training());
    double known = 0;
    for (const Contract& trade : trades) known += known_value(trade);
    const Valuation valuation(resources, own, std::move(trades), simulation, progress.training());
    return Priced{valuation.run(resources, {}, {value.run.paths}, progress), known};
  };
  if (!progress.go_on()) return;
  const Priced base = price_in(engine.stepped().market);
  for (const MovedMarket& each : moved) {
    if (!progress.go_on()) return;
    const Priced there = price_in(each.market);
    if (!there.pass.finished) return;
    Estimate change = there.pass.prices.only(0).minus(base.pass.prices.only(0)).estimates()[0];
    change.value += there.known - base.known;
    (value.*each.ladder).push_back({each.shift, change});
  }
}

}  // namespace

void warn_of_trades(std::span<const Option> book, std::span<const Contract> contracts,
                    std::vector<std::string>& all_warnings) {
  GroupedWarnings warnings;
  for (std::size_t t = 0; t < contracts.size(); ++t) {
    const Contract& contract = contracts[t];
    const Option& trade = book[t];
    const double level = contract.start > 0 ? 1 : contract.level;
    if (contract.product == Product::barrier && contract.side * (level - contract.barrier) <= 0)
      warnings.add(
          trade.id,
          "the underlying is already at or past the barrier, which counts only on the dates to come");
    if (!contract.on_grid && contract.sign > 0 && contract.product != Product::digital &&
        contract.volatility * contract.volatility * (contract.expiry - contract.start) > 3)
      warnings.add(trade.id,
                   contract.script.terms
                       ? "if its payoff has no cap, rare paths carry much of its value, and its errors may "
                         "be too small"
                       : "rare paths carry much of this call's value, so its errors may be too small");
  }
  warnings.append_to(all_warnings);
}

void warn_of_percentages(const EquityMarket& market, std::vector<std::string>& warnings) {
  if (!market.curve) warn_if_percent("rate", market.rate, 0.5, warnings);
  for (const Asset& asset : market.assets) {
    const std::string of = asset.name.empty() ? "" : fmt::format(" of '{}'", asset.name);
    warn_if_percent("dividend" + of, asset.dividend, 0.5, warnings);
    if (const auto* constant = std::get_if<ConstantVolatility>(&asset.dynamics))
      warn_if_percent("volatility" + of, constant->volatility, 3, warnings);
  }
}

void warn_of_market(const SteppedMarket& stepped, const Simulation& simulation,
                    std::vector<std::string>& warnings) {
  warn_of_percentages(stepped.market, warnings);
  if (!has_second_order(stepped) && simulation.greeks != Greeks::none)
    warnings.push_back(fmt::format(
        "{}, so gammas and the risk to correlations are left out; they need each asset to have some noise of "
        "its own",
        stepped.correlation.singular ? "the correlation matrix is singular" : "an asset has no volatility"));
}

int step_parts(runtime::Resources& resources, const EquityMarket& market, std::span<const Contract> book,
               const Simulation& simulation, const TrainingWatch& watch) {
  const script::WithScripts engine(Engine(market, book, simulation, resources.threads));
  return choose_steps(resources, engine, book, simulation, watch).parts;
}

BookValue value_book(Context& context, const EquityMarket& market, std::span<const Option> book,
                     std::span<const std::string> places, const Simulation& simulation,
                     const EquityLadders& ladders) {
  const runtime::TraceRange range("gridstride::price");
  const runtime::Stopwatch stopwatch;
  require(simulation.ladder.empty(),
          "an equity book has ladders of spot and of volatility, and not of rates");
  check(market);
  const std::vector<Contract> contracts = make_contracts(market, book, places, simulation);
  const std::vector<MovedMarket> moved = moved_markets(market, ladders);
  const Engine engine(market, contracts, simulation, context.resources().threads);
  ModelPasses<Contract> passes{.more = moved.empty() ? 0 : 1 + std::ssize(moved)};
  passes.prepare = [&](runtime::Resources& resources, std::span<Contract> trades,
                       const TrainingWatch& watch) {
    prepare_exercise(resources, engine, trades, simulation, watch);
  };
  if (!moved.empty()) {
    passes.follow_up = [&](runtime::Resources& resources, RunProgress& progress, const StepChoice& steps,
                           BookValue& value) {
      price_ladders(resources, engine.with_steps_divided(steps.parts), contracts, moved, simulation, progress,
                    value);
    };
  }
  BookValue value =
      price_book(context, script::WithScripts(engine), std::span(contracts), simulation, passes);
  for (std::size_t t = 0; t < book.size(); ++t) {
    PositionValue& trade = value.trades[t];
    trade.id = book[t].id;
    // With one date left, the price is its own bound.
    if ((book[t].type == OptionType::american || book[t].type == OptionType::bermudan) && !trade.upper)
      trade.upper = trade.price;
  }
  warn_of_market(engine.stepped(), simulation, value.warnings);
  warn_of_trades(book, contracts, value.warnings);
  value.run.seconds = stopwatch.seconds();
  return value;
}

WorkEstimate estimate_work(const EquityMarket& market, std::span<const Option> book,
                           const Simulation& simulation, const EquityLadders& ladders) {
  check(market);
  std::vector<Contract> contracts = make_contracts(market, book, {}, simulation);
  for (Contract& contract : contracts) {
    if (contract.product == Product::early_exercise && !contract.on_grid)
      contract.rule = std::make_shared<std::vector<Coefficients<double>>>(stage_times(contract).size());
  }
  const Simulation plain{.greeks = Greeks::none, .steps_per_year = simulation.steps_per_year};
  const Engine engine(market, contracts, plain, 1);
  // An AVX2 core gets through about eight of a plan's instructions in a nanosecond, and steps are often
  // doubled.
  const double unit =
      (simulation.precision == Precision::f64 ? 3e-10 : 1.2e-10) * (engine.chooses_steps() ? 2 : 1);
  const double scripts = script::WithScripts(engine).script_cost(contracts);
  std::erase_if(contracts, [](const Contract& contract) { return contract.script.terms != nullptr; });
  const auto seconds = [&](Greeks greeks, InnerUse use) {
    const double own = contracts.empty()
                           ? 0
                           : Plan<float>(engine.stepped(), contracts, plain, {.greeks = greeks}, use).cost();
    return unit * (own + ((greeks == Greeks::none ? 1 : 4) * scripts));
  };
  const auto rungs = static_cast<double>(ladders.spot.size() + ladders.volatility.size());
  const double own_passes = simulation.per_trade ? static_cast<double>(book.size()) : 0;
  return {training_unit *
              (seconds(Greeks::none, InnerUse::upper_bound) + seconds(Greeks::none, InnerUse::nothing)),
          ((1 + own_passes) * seconds(Greeks::all, InnerUse::control)) +
              (rungs * seconds(Greeks::none, InnerUse::control))};
}

}  // namespace finance::assets

MarketResult price(Context& context, const EquityMarket& market, std::span<const Option> book,
                   const Simulation& simulation, const EquityLadders& ladders) {
  const finance::BookValue value =
      finance::assets::value_book(context, market, book, {}, simulation, ladders);
  MarketResult result{value.book.price,
                      {},
                      listed(value.book.greeks),
                      value.spot_ladder,
                      value.volatility_ladder,
                      value.convergence,
                      value.run,
                      value.warnings};
  for (const finance::PositionValue& trade : value.trades)
    result.trades.push_back(
        {trade.id, trade.price, listed(trade.greeks), trade.upper, trade.method, trade.expected_cash_flows});
  return result;
}

}  // namespace gridstride
