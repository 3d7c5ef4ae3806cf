#include "finance/exposure/boundary_weights.hpp"

#include <algorithm>
#include <numeric>

#include "finance/exposure/nudged_path.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::exposure {
namespace {

bool has_minimum_transfer(const TrainedSet& set) {
  const auto& terms = set.held.terms.collateral;
  const auto regresses = [](const auto& prospects) { return !prospects.empty(); };
  return terms && terms->minimum_transfer > 0 && std::ranges::any_of(set.fits.outlooks, regresses);
}

/// Whether any holding has more than this Holding::share_by_rule().
bool has_rules(const TrainedSet& set, double share) {
  return std::ranges::any_of(set.held.holdings,
                             [&](const auto& holding) { return holding->share_by_rule() > share; });
}

bool needs_pilot(const TrainedSet& set) {
  return has_minimum_transfer(set) || has_rules(set, 0);
}

/// Writes one netting set into the pilot's graph, and then learns from its samples.
class SetPilot {
 public:
  SetPilot(Scenario& scenario, Recorder& record, NudgedPath& nudged, const TrainedSet& set,
           double bandwidth) {
    script::Graph& graph = scenario.draft.graph;
    const int first = graph.cut();
    const SetPath path = write_set(scenario, set.held, set.fits, set.credit.cva, set.outputs);
    const script::Blocks blocks{first, graph.cut()};
    const SetJumps choices(set.fits, path, path.calls.empty() ? JumpKind::rules : JumpKind::choices,
                           bandwidth);
    script::Replay replay(graph);
    const script::PickedJump picked = choices.pick(replay, blocks, path.fitted_cva);
    number_ = record(picked.number);
    seed_ = record(picked.seed);
    for (std::size_t k = 0; k < choices.jumps.size(); ++k) {
      if (const std::optional<Hindsight>& hindsight = choices.hindsights[k])
        decisions_.push_back(
            {k, choices.scales[k],
             record(select(hindsight->went_on, choices.jumps[k].margin, PilotDecision::far))});
    }
    if (!decisions_.empty()) changes_ = nudged.record_changes(record, blocks, choices);
    jump_count_ = choices.jumps.size();
    if (path.calls.empty()) return;
    script::Adjoint adjoint(graph);
    choices.seed(adjoint, picked, 1);
    adjoint.seed(path.cva, 1);
    adjoint.sweep(blocks, [](int /*jump*/) { return Value(0); });
    for (const CallRegression& call : path.calls) {
      CallSamples& own =
          calls_.emplace_back(CallSamples{record(adjoint.of(call.fitted)), record(call.residual)});
      std::ranges::transform(call.variables, std::back_inserter(own.variables), std::ref(record));
    }
  }

  [[nodiscard]] BoundaryWeights weights(const script::SampleTable& table, int threads) const {
    BoundaryWeights found{std::vector<DecisionWeights>(decisions_.size()),
                          std::vector<ByQuarter<SplineFit>>(calls_.size())};
    const int each = table.paths() / quarter_count;
    const Samples numbers = table.column(number_);
    const Samples seeds = table.column(seed_);
    std::vector<std::vector<std::pair<int, float>>> by_jump(jump_count_);
    for (int path = 0; path < table.paths(); ++path) {
      if (seeds[path] != 0)
        by_jump.at(static_cast<std::size_t>(numbers[path])).emplace_back(path, seeds[path]);
    }
    runtime::share_out(threads, std::ssize(decisions_), 16, [&](std::int64_t k, std::int64_t end) {
      for (; k < end; ++k) {
        const auto [jump, scale, margin] = decisions_[k];
        const PilotDecision decision{table.column(margin), by_jump[jump]};
        found.of_decisions[k] = changes_.empty()
                                    ? extrapolated_weights(decision, scale)
                                    : measured_weights(decision, table.column(changes_[k].fitted),
                                                       table.column(changes_[k].in_hindsight));
      }
    });
    runtime::share_each(threads, std::ssize(calls_), [&](std::int64_t k) {
      const std::vector<Samples> variables = columns_of(table, calls_[k].variables);
      const Samples adjoints = table.column(calls_[k].adjoint);
      const Samples residuals = table.column(calls_[k].residual);
      ByQuarter<std::vector<int>> open;
      for (int path = 0; path < table.paths(); ++path) {
        if (residuals[path] != 0) open.at(path / each).push_back(path);
      }
      Samples unused(table.paths());
      std::ranges::transform(open, found.of_calls[k].begin(), [&](const std::vector<int>& paths) {
        return SplineFit(variables, {}, adjoints, paths, SplineFit::Index::first_variable, unused);
      });
    });
    return found;
  }

 private:
  struct RuleSamples {
    std::size_t jump;
    double scale;
    int margin;
  };
  struct CallSamples {
    int adjoint;
    int residual;
    std::vector<int> variables{};
  };

  /// These are the samples of the PickedJump.
  int number_ = 0;
  int seed_ = 0;
  std::size_t jump_count_ = 0;
  /// There is one for each jump that a rule decides.
  std::vector<RuleSamples> decisions_;
  /// If the model can be nudged, each of those has one of these.
  std::vector<MarginChanges> changes_;
  std::vector<CallSamples> calls_;
};

}  // namespace

bool has_noisy_boundaries(std::span<const TrainedSet> sets) {
  // A Bermudan's boundary moves its CVA's vega by a few percent, or under collateral by a tenth. Below this
  // share of a set's options, the noise in that is lost in the noise of the paths.
  constexpr double minor_share = 0.15;
  return std::ranges::any_of(
      sets, [](const TrainedSet& set) { return has_minimum_transfer(set) || has_rules(set, minor_share); });
}

std::vector<BoundaryWeights> find_boundary_weights(const runtime::Resources& resources,
                                                   const Portfolio& portfolio,
                                                   std::span<const TrainedSet> sets,
                                                   const Simulation& simulation, const TrainingWatch& watch) {
  const bool needs_adjoint = std::ranges::any_of(sets, has_minimum_transfer);
  if (std::ranges::none_of(sets, needs_pilot)) return {};
  Simulation pilot = training_for(simulation);
  const std::int64_t trained = pilot.paths.value_or(0);
  pilot.paths = has_noisy_boundaries(sets) ? 2 * trained : std::min<std::int64_t>(trained, training_unit);
  pilot.seed ^= std::uint64_t{1} << 59U;
  const int first_output = sets.back().outputs.end;
  const std::unique_ptr<Scenario> scenario =
      portfolio.scenario(pilot, {.greeks = needs_adjoint ? Greeks::delta : Greeks::none}, first_output);
  Recorder record(scenario->draft);
  NudgedPath nudged(*scenario, portfolio);
  std::vector<std::optional<SetPilot>> pilots(sets.size());
  // A kernel as wide as this keeps the noise of the pilot's few paths low.
  constexpr double bandwidth = 0.25;
  for (std::size_t s = 0; s < sets.size(); ++s) {
    watch(0);
    if (needs_pilot(sets[s])) pilots[s].emplace(*scenario, record, nudged, sets[s], bandwidth);
  }
  scenario->draft.outputs = needs_adjoint ? scenario->draft.model->end_of_outputs() : first_output;
  scenario->draft.graph.drop_sums();
  const script::SampleTable table = record.run(resources, pilot, watch);
  std::vector<BoundaryWeights> weights(sets.size());
  std::ranges::transform(pilots, weights.begin(), [&](const std::optional<SetPilot>& own) {
    return own ? own->weights(table, resources.threads) : BoundaryWeights();
  });
  return weights;
}

Value boundary_term(script::Graph& graph, const BoundaryWeights& weights, const SetPath& path,
                    const SetJumps& choices) {
  const auto mean_of = [&](const ByQuarter<double>& values) {
    const Value mean = graph.constant(std::accumulate(values.begin(), values.end(), 0.0) / quarter_count);
    graph.vary_by_quarter(mean, values);
    return mean;
  };
  Value sum = 0;
  auto own = weights.of_decisions.begin();
  for (std::size_t k = 0; k < choices.jumps.size(); ++k) {
    const std::optional<Hindsight>& hindsight = choices.hindsights[k];
    if (!hindsight) continue;
    const auto& [reach, constant, by_nearness, slope_ratio] = *own++;
    const Value& margin = choices.jumps[k].margin;
    graph.cut();
    const Value nearness = hindsight->went_on * maximum(fma(frozen(margin), graph.constant(1 / reach), 1), 0);
    const Value slope = mean_of(by_nearness);
    const Value weight = select(nearness, fma(slope, nearness, mean_of(constant)), 0);
    sum = fma(weight, (mean_of(slope_ratio) * hindsight->margin) - margin, sum);
  }
  for (std::size_t k = 0; k < weights.of_calls.size(); ++k) {
    Value weight = 0;
    for (int quarter = 0; quarter < quarter_count; ++quarter) {
      ByQuarter<double> shares{};
      shares.at(quarter) = 1;
      const Value fitted = weights.of_calls[k].at(quarter).at(graph, path.calls[k].variables);
      weight = fma(mean_of(shares), fitted, weight);
    }
    sum = fma(frozen(weight), path.calls[k].residual, sum);
  }
  return sum;
}

}  // namespace gridstride::finance::exposure
