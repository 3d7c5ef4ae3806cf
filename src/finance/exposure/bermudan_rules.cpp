#include "finance/exposure/bermudan_rules.hpp"

#include "finance/exercise/regression.hpp"
#include "finance/exposure/bond_ledger.hpp"
#include "finance/exposure/training.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::exposure {
namespace {

/// Where a decision's deflator and RatesHolding::decision_state() lie among the samples.
struct DecisionSamples {
  int deflator;
  std::vector<int> variables{};
  /// These are the shocks of a SplineFit, until the next decision.
  std::vector<int> shocks{};
};

std::vector<SplineFit> fit_continuations(const script::SampleTable& table,
                                         std::span<const DecisionSamples> decisions) {
  std::vector<SplineFit> fits(decisions.size());
  // This is the estimate of each path's deflated value, as of the decision after the one that is being
  // fitted.
  Samples values(table.paths());
  Samples targets(table.paths());
  for (std::size_t k = decisions.size(); k-- > 0;) {
    const Samples deflator = table.column(decisions[k].deflator);
    const std::vector<Samples> variables = columns_of(table, decisions[k].variables);
    const std::vector<Samples> shocks = columns_of(table, decisions[k].shocks);
    const Samples& amounts = variables[0];
    std::array<std::vector<int>, 2> sides;
    for (int path = 0; path < table.paths(); ++path) {
      targets[path] = undeflated(values[path], deflator[path]);
      sides.at(amounts[path] > 0 ? 1 : 0).push_back(path);
    }
    // The rule keeps the fit in the money, which comes last.
    for (const std::vector<int>& paths : sides)
      fits[k] = {variables, shocks, targets, paths, SplineFit::Index::first_variable, values};
    for (int path = 0; path < table.paths(); ++path)
      values[path] =
          (amounts[path] > 0 ? std::max(amounts[path], values[path]) : values[path]) * deflator[path];
  }
  return fits;
}

}  // namespace

void train_bermudans(const runtime::Resources& resources, const Portfolio& portfolio,
                     std::span<RatesHolding* const> holdings, const Simulation& simulation,
                     const TrainingWatch& watch) {
  constexpr std::size_t most_with_all_paths = 8;
  std::vector<std::pair<const RatesHolding*, Bermudan*>> bermudans;
  for (RatesHolding* holding : holdings) {
    for (Bermudan& bermudan : holding->bermudans()) bermudans.emplace_back(holding, &bermudan);
  }
  if (bermudans.empty()) return;
  Simulation training = training_for(simulation);
  if (bermudans.size() > most_with_all_paths)
    training.paths = std::min<std::int64_t>(training.paths.value_or(0), training_unit);
  // The values are fitted on other paths, on which the rules have no foresight.
  training.seed ^= std::uint64_t{1} << 60U;
  const std::unique_ptr<Scenario> scenario = portfolio.scenario(training, {});
  Recorder record(scenario->draft);
  rates::RoutineForwards& forwards = forwards_of(*scenario);
  std::vector<std::vector<DecisionSamples>> samples;
  for (const auto& [holding, bermudan] : bermudans) {
    std::vector<DecisionSamples>& decisions = samples.emplace_back();
    for (const Right& right : bermudan->rights) {
      const double time = right.parts[0].time;
      const Value underlying = forwards.value_of(GraphCoupons(forwards, right.coupons).amounts(), time);
      if (!decisions.empty()) decisions.back().shocks = record.shocks((&right - 1)->parts[0].time, time);
      decisions.push_back({record(scenario->deflator(time))});
      for (const Value& variable : holding->decision_state(*scenario, right, underlying))
        decisions.back().variables.push_back(record(variable));
    }
  }
  const script::SampleTable table = record.run(resources, training, watch.part(0, 0.3));
  const std::size_t wave = std::size_t{16} * resources.threads;
  for (std::size_t first = 0; first < bermudans.size(); first += wave) {
    watch(0.3 + (0.7 * static_cast<double>(first) / static_cast<double>(bermudans.size())));
    runtime::share_each(
        resources.threads, static_cast<std::int64_t>(std::min(wave, bermudans.size() - first)),
        [&](std::int64_t k) {
          bermudans[first + k].second->continuations = fit_continuations(table, samples[first + k]);
        });
  }
}

}  // namespace gridstride::finance::exposure
