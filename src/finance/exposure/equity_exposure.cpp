/// Exposure on an equity market.
#include <set>

#include "finance/assets/market.hpp"
#include "finance/assets/price.hpp"
#include "finance/assets/scripted/script_contract.hpp"
#include "finance/exposure/option_scripts.hpp"
#include "finance/exposure/run.hpp"
#include "finance/exposure/script_holding.hpp"
#include "finance/script/prepare.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride {
namespace finance::exposure {
namespace {

/// Returns a contract on all the book's assets that makes the model stop at the schedules' times.
assets::Contract equity_clock(std::span<const assets::Contract> book, std::span<const Schedule> schedules) {
  assets::Contract clock;
  for (const Schedule& schedule : schedules)
    std::ranges::copy(schedule.times, std::back_inserter(clock.dates));
  clock.script = clock_of(clock.dates, 0);
  keep_distinct(clock.dates);
  clock.expiry = clock.dates.back();
  std::set<int> traded;
  for (const assets::Contract& contract : book) {
    for (const assets::WeightedAsset& leg : contract.legs) traded.insert(leg.asset);
  }
  for (const int asset : traded) clock.legs.push_back({asset, 1});
  return clock;
}

/// Every trade takes paths here. So where the steps are chosen, one that a price would value on a grid counts
/// as a European.
std::vector<assets::Contract> without_grids(std::vector<assets::Contract> book) {
  for (assets::Contract& contract : book) {
    if (!std::exchange(contract.on_grid, false)) continue;
    contract.product = assets::Product::european;
    contract.dates.clear();
  }
  return book;
}

bool reads_price_today(const assets::Contract& contract) {
  return std::ranges::any_of(
      contract.script.terms->payoff.observables, [](const script::Observable& observable) {
        return observable.kind == script::Observable::Kind::spot && observable.time == 0;
      });
}

/// A script that is struck at today's price ties its regressions to that price, which their second
/// derivatives miss.
void leave_out_gammas(ExposureValue& value) {
  const auto is_gamma = [](const GreekList& list) {
    return list.name == "gamma" || list.name == "cross_gamma";
  };
  if (std::erase_if(value.greeks, is_gamma) > 0)
    value.result.warnings.emplace_back(
        "the CVA's gammas are left out, since a script reads spot(0); give it a fixing");
}

}  // namespace

ExposureValue simulate_exposure(Context& context, const EquityMarket& market, std::span<const Option> book,
                                std::span<const std::string> places, const ExposureSettings& settings,
                                const Simulation& simulation) {
  const runtime::Stopwatch stopwatch;
  assets::check(market);
  const std::vector<assets::Contract> given = assets::make_contracts(market, book, places, simulation);
  check_settings(settings, book.size());
  std::vector<std::string> warnings;
  std::vector<assets::Contract> scripted = expand_trades(book, places, [&](const Option& option) {
    const assets::Contract& own = given[&option - book.data()];
    if (!own.script.terms)
      return assets::script_contract(market, as_script(market, own), place_of(book, places, option));
    warn_of_script(*own.script.terms, warnings);
    return own;
  });
  // An option that may end at any time has no one date on which its exposure jumps.
  const auto list_own = [&](std::size_t t, std::vector<double>& times) {
    given[t].script.terms ? list_payments(*scripted[t].script.terms, times)
                          : times.push_back(given[t].expiry);
  };
  std::vector<Schedule> schedules;
  schedules.reserve(settings.netting_sets.size());
  for (const NettingSet& set : settings.netting_sets) schedules.emplace_back(settings, set, list_own);
  scripted.push_back(equity_clock(scripted, schedules));
  const assets::Engine undivided(market, scripted, simulation, context.resources().threads);
  const std::vector<assets::Contract> simulated = without_grids(given);
  assets::warn_of_market(undivided.stepped(), simulation, warnings);
  assets::warn_of_trades(book, simulated, warnings);
  warn_of_dates(settings, schedules, warnings);

  ExposureValue value =
      on_every_rank(context, settings, simulation, ids_of(book), [&](const ExposureRun& run) {
        const TrainingWatch watch = run.progress.training();
        Simulation pilot = simulation;
        pilot.target_error.reset();
        const assets::Engine engine =
            undivided.with_steps_divided(assets::step_parts(run.resources, market, simulated, pilot, watch));
        const std::unique_ptr<script::Market> stepped = engine.script_market();
        std::vector<script::Contract> contracts(scripted.size());
        std::ranges::transform(scripted, contracts.begin(), &assets::Contract::script);
        script::prepare(run.resources, *stepped, contracts, simulation,
                        engine.kernel_greeks() != Greeks::none,
                        /*bounds=*/false, watch.part(0, 0.3));
        Portfolio portfolio{*stepped, contracts};
        for (std::size_t s = 0; s < schedules.size(); ++s)
          hold_scripts(portfolio.sets.emplace_back(HeldSet{settings.netting_sets[s], schedules[s]}),
                       run.pooling, [&](std::size_t t) { return &contracts[t]; });
        return run.value(portfolio, engine);
      });
  if (std::ranges::any_of(scripted, reads_price_today)) leave_out_gammas(value);
  value.result.warnings.insert(value.result.warnings.begin(), warnings.begin(), warnings.end());
  value.result.run.seconds = stopwatch.seconds();
  return value;
}

}  // namespace finance::exposure

ExposureResult exposure(Context& context, const EquityMarket& market, std::span<const Option> book,
                        const ExposureSettings& settings, const Simulation& simulation) {
  return with_listed_greeks(
      finance::exposure::simulate_exposure(context, market, book, {}, settings, simulation));
}

}  // namespace gridstride
