#include "finance/exposure/boundary_weights.hpp"

#include <algorithm>
#include <numeric>

#include "finance/exposure/training.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::exposure {
namespace {

/// A decision's residual is known only where the path went on. Of those, the paths near the boundary count,
/// and this returns how near: from 1 on the boundary to 0 at the end of the reach, and beyond.
Value nearness(script::Graph& graph, const Hindsight& hindsight, const script::Jump& jump, double scale) {
  constexpr double reach = 0.25;
  graph.cut();
  return hindsight.went_on * maximum(fma(frozen(jump.margin), graph.constant(1 / (reach * scale)), 1), 0);
}

/// Returns the weights whose sum over the paths is 1, and which are linear in the nearness so as to
/// extrapolate to the boundary (local linear regression).
DecisionWeight extrapolating(const Samples& nearnesses) {
  constexpr double fewest = 16;
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const double each : nearnesses) {
    count += each > 0 ? 1 : 0;
    sum += each;
    squares += each * each;
  }
  const double variance = (squares / count) - std::pow(sum / count, 2);
  if (count < fewest || !(variance > 0.01)) return {};
  const double slope = (1 - (sum / count)) / count / variance;
  return {(1 / count) - (slope * sum / count), slope};
}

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
  SetPilot(Scenario& scenario, Recorder& record, const TrainedSet& set, double bandwidth) {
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
        decisions_.emplace_back(k, record(nearness(graph, *hindsight, choices.jumps[k], choices.scales[k])));
    }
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
    BoundaryWeights found{std::vector<ByQuarter<DecisionWeight>>(decisions_.size()),
                          std::vector<ByQuarter<SplineFit>>(calls_.size())};
    const int each = table.paths() / quarter_count;
    const Samples numbers = table.column(number_);
    const Samples seeds = table.column(seed_);
    std::vector<ByQuarter<double>> by_margin(jump_count_);
    for (int path = 0; path < table.paths(); ++path) {
      if (seeds[path] != 0)
        by_margin.at(static_cast<std::size_t>(numbers[path])).at(path / each) += seeds[path];
    }
    runtime::share_out(threads, std::ssize(decisions_), 16, [&](std::int64_t k, std::int64_t end) {
      for (; k < end; ++k) {
        const auto [jump, sample] = decisions_[k];
        const DecisionWeight unit = extrapolating(table.column(sample));
        std::ranges::transform(by_margin[jump], found.of_decisions[k].begin(), [&](double sum) {
          return DecisionWeight{quarter_count * sum * unit.constant, quarter_count * sum * unit.slope};
        });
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
  struct CallSamples {
    int adjoint;
    int residual;
    std::vector<int> variables{};
  };

  /// These are the samples of the PickedJump.
  int number_ = 0;
  int seed_ = 0;
  std::size_t jump_count_ = 0;
  /// Each jump that a rule decides has its number, and the sample of its nearness().
  std::vector<std::pair<std::size_t, int>> decisions_;
  std::vector<CallSamples> calls_;
};

}  // namespace

bool has_noisy_boundaries(std::span<const TrainedSet> sets) {
  // A Bermudan's boundary moves its CVA's vega by a few percent, or under collateral by a tenth. Below this
  // share of a set's options, the noise in that is lost in the noise of the paths.
  constexpr double minor_share = 0.15;
  return std::ranges::any_of(sets, [](const TrainedSet& set) {
    return has_minimum_transfer(set) || (set.held.terms.collateral && has_rules(set, minor_share));
  });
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
  std::vector<std::optional<SetPilot>> pilots(sets.size());
  // A kernel as wide as this keeps the noise of the pilot's few paths low.
  constexpr double bandwidth = 0.25;
  for (std::size_t s = 0; s < sets.size(); ++s) {
    watch(0);
    if (needs_pilot(sets[s])) pilots[s].emplace(*scenario, record, sets[s], bandwidth);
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
    const ByQuarter<DecisionWeight>& by_quarter = *own++;
    const auto part = [&](double DecisionWeight::* member) {
      ByQuarter<double> values{};
      std::ranges::transform(by_quarter, values.begin(), member);
      return mean_of(values);
    };
    const Value near = nearness(graph, *hindsight, choices.jumps[k], choices.scales[k]);
    const Value slope = part(&DecisionWeight::slope);
    sum = fma(select(near, fma(slope, near, part(&DecisionWeight::constant)), 0),
              hindsight->margin - choices.jumps[k].margin, sum);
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
