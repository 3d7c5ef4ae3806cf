#include "finance/exposure/run.hpp"

#include <fmt/format.h>

#include "core/grouped_warnings.hpp"
#include "finance/exposure/cva_graph.hpp"
#include "finance/exposure/training.hpp"
#include "finance/pricing/listed_greeks.hpp"
#include "finance/pricing/plan_set.hpp"
#include "montecarlo/stopping_rule.hpp"

namespace gridstride::finance::exposure {
namespace {

using montecarlo::BatchSums;

std::vector<TrainedSet> trained_sets(const ExposureRun& run, const Portfolio& portfolio) {
  // The credit curves come first, so that a fault in one is not kept waiting by the training.
  std::vector<SetCredit> credits;
  credits.reserve(portfolio.sets.size());
  for (const HeldSet& set : portfolio.sets) credits.emplace_back(set, run.settings, portfolio.market);
  std::vector<SetFits> fits = train(run.resources, portfolio, run.pooling, run.settings.quantile,
                                    run.simulation, run.progress.training().part(0.3, 1));
  std::vector<TrainedSet> sets;
  for (std::size_t s = 0; s < fits.size(); ++s) {
    const SetOutputs outputs(portfolio.sets[s], fits[s], run.pooling.has_shares(),
                             s == 0 ? 0 : sets.back().outputs.end);
    sets.push_back({portfolio.sets[s], std::move(credits[s]), std::move(fits[s]), outputs});
  }
  return sets;
}

void warn_of_wild_rates(std::span<const TrainedSet> sets, std::vector<std::string>& warnings) {
  GroupedWarnings of_sets("netting set");
  for (const TrainedSet& set : sets) {
    if (!set.fits.wild_rates_from) continue;
    of_sets.add(
        set.held.terms.id,
        "on one path in twenty the model's short rate is over 12 points above its median, which inflates a "
        "payer's PFE; for all but normal rates, give [model] displacement = 2 and stochastic_variance = "
        "false",
        fmt::format("from {:.0f} years", *set.fits.wild_rates_from));
  }
  of_sets.append_to(warnings);
}

struct RunSums {
  BatchSums main;
  /// These measure the bias of smoothing, as in pricing.
  std::optional<BatchSums> bias{};
  /// These are under the boundaries' weights from each quarter of their pilot.
  std::vector<BatchSums> alternatives{};
  bool finished = false;
  std::string warning{};
};

template <class Real>
RunSums run_graph(const ExposureRun& run, CvaGraph graph, std::span<const TrainedSet> sets,
                  const montecarlo::StoppingRule& rule) {
  const script::Plan<Real> plan(graph.scenario->draft, run.simulation, {.paths = rule.paths},
                                compiling_patience);
  graph.scenario.reset();
  const auto zeros = [&] {
    BatchSums sums(plan.outputs(), random::replications(run.simulation), montecarlo::tile_paths,
                   montecarlo::batches_for(sets.back().outputs.end));
    sums.share_among(*run.resources.ranks);
    return sums;
  };
  RunSums sums{zeros()};
  const auto advance = [&](std::int64_t paths, const ProgressCallback& callback) {
    simulate(run.resources, plan, paths, callback, sums.main);
  };
  const auto measure = [&] { return total_cva(sets, sums.main).estimates()[0]; };
  sums.finished = run.progress.run([&](const ProgressCallback& callback) {
    return run_until_stopped(rule, sums.main, callback, advance, measure);
  });
  const auto on_few_paths = [&](const script::Plan<Real>& other) {
    const std::int64_t paths = sums.main.paths();
    const std::int64_t few =
        round_up(divide_up<std::int64_t>(paths, script::check_thinning), sums.main.layer());
    BatchSums own = zeros();
    simulate(run.resources, other, std::min(paths, few), {}, own);
    return own;
  };
  if (graph.smooths_payments) sums.bias = on_few_paths(plan.for_bias());
  const bool has_quarters = !plan.routine().listing.quarter_numbers.empty() && has_noisy_boundaries(sets);
  for (int quarter = 0; has_quarters && quarter < quarter_count; ++quarter)
    sums.alternatives.push_back(on_few_paths(plan.for_quarter(quarter)));
  sums.warning = plan.warning();
  return sums;
}

}  // namespace

std::pair<ExposureResult, PassSums> ExposureRun::simulate(const Portfolio& portfolio, Greeks kernel_greeks,
                                                          int steps, int factors) const {
  const auto rule =
      montecarlo::StoppingRule::of(simulation, random::checked_paths(simulation, steps, factors));
  const std::vector<TrainedSet> sets = trained_sets(*this, portfolio);
  const std::vector<BoundaryWeights> weights =
      kernel_greeks == Greeks::none
          ? std::vector<BoundaryWeights>()
          : find_boundary_weights(resources, portfolio, sets, simulation, progress.training().part(1, 1));
  CvaGraph graph =
      write_cva_graph(portfolio, sets, weights, simulation, {rule.paths, kernel_greeks}, progress.training());
  const bool has_greeks = kernel_greeks != Greeks::none;
  const script::GreekMap greek_map = has_greeks ? graph.scenario->draft.model->greek_map(1) : nullptr;
  const RunSums sums = with_precision(
      simulation, [&]<class Real>() { return run_graph<Real>(*this, std::move(graph), sets, rule); });

  ExposureResult result =
      read_results(sets, sums.main, ids, settings.quantile, has_greeks, resources.threads);
  result.run.paths = sums.main.paths();
  result.run.steps = steps;
  result.run.partial = !sums.finished;
  if (!sums.warning.empty()) result.warnings.push_back(sums.warning);
  warn_of_wild_rates(sets, result.warnings);
  montecarlo::warn_if_missed(simulation.target_error, result.cva, result.run, result.warnings);
  PassSums pass{total_cva(sets, sums.main)};
  if (has_greeks) {
    GreekSums& greeks = pass.greeks.emplace(GreekSums{greek_map(sums.main, resources.threads), {{}}});
    for (const BatchSums& other : sums.alternatives)
      greeks.alternatives[0].push_back(greek_map(other, resources.threads));
    if (sums.bias) greeks.bias = greek_map(*sums.bias, resources.threads);
  }
  return {std::move(result), std::move(pass)};
}

ExposureValue on_every_rank(Context& context, const ExposureSettings& settings, const Simulation& simulation,
                            std::span<const std::string> ids,
                            const std::function<ExposureValue(const ExposureRun&)>& body) {
  struct Found {
    ExposureValue value;
    Run run;
  };
  const Pooling pooling(settings, simulation, ids.size());
  Found found = runtime::run_on_all_ranks(context, [&](Context& own) {
    RunProgress progress(*own.resources().ranks, simulation);
    ExposureValue value = body({own.resources(), progress, settings, simulation, pooling, ids});
    const Run run = value.result.run;
    return Found{std::move(value), run};
  });
  found.value.result.run = found.run;
  return std::move(found.value);
}

ExposureResult with_listed_greeks(ExposureValue value) {
  value.result.greeks = listed(value.greeks);
  return std::move(value.result);
}

}  // namespace gridstride::finance::exposure
