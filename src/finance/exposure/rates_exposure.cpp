/// Exposure in the LIBOR market model.
#include "finance/exposure/bermudan_rules.hpp"
#include "finance/exposure/rates_trades.hpp"
#include "finance/exposure/run.hpp"
#include "finance/exposure/script_holding.hpp"

#include "finance/rates/engine.hpp"
#include "finance/script/prepare.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/threads.hpp"

namespace gridstride {
namespace finance::exposure {
namespace {

std::vector<Schedule> rates_schedules(const RatesBook& book, const ExposureSettings& settings, int threads) {
  std::vector<std::optional<Schedule>> made(settings.netting_sets.size());
  const auto list_own = [&](std::size_t t, std::vector<double>& times) {
    book.trades[t].list_payments(times);
    if (const auto& terms = book.scripts[t].script.terms) list_payments(*terms, times);
  };
  runtime::share_each(threads, std::ssize(made),
                      [&](std::int64_t s) { made[s].emplace(settings, settings.netting_sets[s], list_own); });
  std::vector<Schedule> schedules;
  for (std::optional<Schedule>& schedule : made) {
    if (schedule) schedules.push_back(std::move(*schedule));
  }
  return schedules;
}

std::vector<int> term_curves_of(const LiborMarketModel& given) {
  std::vector<int> numbers;
  if (!given.curve || !given.curve->index()) return numbers;
  const auto curves = all_curves(*given.curve);
  for (int k = 0; k < std::ssize(curves); ++k) {
    if (!Calendar(*curves[k]).conventions().is_overnight()) numbers.push_back(k);
  }
  return numbers;
}

/// Adds holdings for the set's trades that are not scripted, and returns those.
std::vector<RatesHolding*> hold_rates_trades(HeldSet& set, const RatesBook& book, const GridSetting& grid,
                                             const Pooling& pooling) {
  std::vector<std::vector<std::size_t>> groups(1);
  for (const std::size_t t : set.terms.trades) {
    if (!book.scripts[t].script.terms)
      (pooling.stands_alone(t) ? groups.emplace_back() : groups[0]).push_back(t);
  }
  std::vector<RatesHolding*> made;
  for (const std::vector<std::size_t>& group : groups) {
    if (group.empty()) continue;
    std::vector<const RatesTrade*> trades(group.size());
    std::ranges::transform(group, trades.begin(), [&](std::size_t t) { return &book.trades[t]; });
    auto holding = std::make_unique<RatesHolding>(grid.model, set, grid.payments_of(trades, set.schedule),
                                                  /*is_one_of_many=*/group.size() > 1);
    holding->trades = group;
    made.push_back(holding.get());
    set.holdings.push_back(std::move(holding));
  }
  return made;
}

/// What all ranks share.
struct RatesSetting {
  const LiborMarketModel& given;
  const RatesBook& book;
  const std::vector<Schedule>& schedules;
  const rates::QuoteJacobian& jacobian;
  const GridSetting& grid;
};

ExposureValue value_rates(const ExposureRun& run, const RatesSetting& setting) {
  const auto& [given, book, schedules, jacobian, grid] = setting;
  std::vector<HeldSet> sets;
  std::vector<RatesHolding*> holdings;
  std::vector<double> times;
  for (std::size_t s = 0; s < schedules.size(); ++s) {
    HeldSet& set = sets.emplace_back(HeldSet{run.settings.netting_sets[s], schedules[s]});
    std::ranges::copy(set.schedule.times, std::back_inserter(times));
    for (RatesHolding* holding : hold_rates_trades(set, book, grid, run.pooling)) {
      holdings.push_back(holding);
      std::ranges::copy(holding->decision_times(), std::back_inserter(times));
    }
  }
  std::vector<rates::Position> positions;
  std::vector<script::Contract> contracts;
  std::map<std::size_t, std::size_t> contract_of;
  for (std::size_t t = 0; t < book.scripts.size(); ++t) {
    if (!book.scripts[t].script.terms) continue;
    contract_of[t] = contracts.size();
    contracts.push_back(positions.emplace_back(book.scripts[t]).script);
  }
  contracts.push_back(clock_of(times, book.horizon));
  positions.push_back({.script = contracts.back()});

  // Where the steps' bias is not surely negligible, halving them leaves a quarter of it.
  const rates::Engine undivided(given, grid.model, jacobian, positions, run.simulation);
  rates::Engine engine = undivided.with_steps_divided(undivided.chooses_steps() ? 2 : 1);
  engine.fade_live_forwards();
  const std::unique_ptr<script::Market> market = engine.script_market();
  script::prepare(run.resources, *market, contracts, run.simulation, engine.kernel_greeks() != Greeks::none,
                  /*bounds=*/false, run.progress.training().part(0, 0.1));
  for (HeldSet& set : sets)
    hold_scripts(set, run.pooling, [&](std::size_t t) {
      return contract_of.contains(t) ? &contracts[contract_of.at(t)] : nullptr;
    });
  const Portfolio portfolio{*market, contracts, std::move(sets), book.horizon};
  train_bermudans(run.resources, portfolio, holdings, run.simulation, run.progress.training().part(0.1, 0.3));
  return run.value(portfolio, engine);
}

}  // namespace

ExposureValue simulate_exposure(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                                std::span<const std::string> places, const ExposureSettings& settings,
                                const Simulation& simulation) {
  const runtime::Stopwatch stopwatch;
  const int threads = context.resources().threads;
  const RatesBook expanded(model, book, places, threads);
  check_settings(settings, book.size());
  const std::vector<Schedule> schedules = rates_schedules(expanded, settings, threads);
  double horizon = expanded.horizon;
  for (const Schedule& schedule : schedules) horizon = std::max(horizon, schedule.times.back());
  const rates::Model on_grid(model, std::min(horizon, rates::Model(model).max_horizon()));
  const rates::QuoteJacobian jacobian(model, &on_grid, simulation.greeks, /*simulates=*/true, threads);
  const CurveSet curves = model.curve && on_grid.dated ? CurveSet(*model.curve) : CurveSet();
  const DecisionTimes decision_times(on_grid, expanded.trades, schedules);
  const GridSetting grid{
      on_grid, curves, term_curves_of(model), decision_times, simulation.greeks != Greeks::none, threads};
  ExposureValue value = on_every_rank(
      context, settings, simulation, ids_of(book),
      [&](const ExposureRun& run) { return value_rates(run, {model, expanded, schedules, jacobian, grid}); });
  std::vector<std::string> warnings = expanded.warnings;
  expanded.suspect.append_to(&on_grid, warnings);
  warn_of_dates(settings, schedules, warnings);
  value.result.warnings.insert(value.result.warnings.begin(), warnings.begin(), warnings.end());
  value.result.run.seconds = stopwatch.seconds();
  return value;
}

}  // namespace finance::exposure

ExposureResult exposure(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                        const ExposureSettings& settings, const Simulation& simulation) {
  return with_listed_greeks(
      finance::exposure::simulate_exposure(context, model, book, {}, settings, simulation));
}

}  // namespace gridstride
