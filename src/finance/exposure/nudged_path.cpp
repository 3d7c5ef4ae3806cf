#include "finance/exposure/nudged_path.hpp"

#include <algorithm>
#include <numeric>

namespace gridstride::finance::exposure {
namespace {

double first_decision(std::span<const script::Contract> contracts) {
  double first = HUGE_VAL;
  for (const script::Contract& contract : contracts) {
    for (const script::Action& action : contract.terms->payoff.actions) {
      if (action.kind != script::Action::Kind::pay && action.time > 0) first = std::min(first, action.time);
    }
  }
  return first;
}

}  // namespace

NudgedPath::NudgedPath(Scenario& scenario, const Portfolio& portfolio) {
  constexpr double growth = 1.05;
  script::Graph& graph = scenario.draft.graph;
  const double until = first_decision(portfolio.contracts);
  if (graph.curve.reserved > 0 || until == HUGE_VAL) return;
  std::vector<double> step_ends = portfolio.market.step_lengths();
  std::partial_sum(step_ends.begin(), step_ends.end(), step_ends.begin());
  const auto draws =
      first_from(step_ends, until + (2 * instant)) * std::ssize(portfolio.market.factor_variances());
  script::Replay& replay = replay_.emplace(graph);
  replay.run({0, graph.cut()}, [&](int node) {
    if (graph.nodes[node].op == script::Op::draw && graph.nodes[node].c < draws)
      replay.change({graph, node}, growth * Value(graph, node));
  });
}

std::vector<MarginChanges> NudgedPath::record_changes(Recorder& record, script::Blocks blocks,
                                                      const SetJumps& choices) {
  if (!replay_) return {};
  script::Replay& replay = *replay_;
  std::size_t next = 0;
  replay.run(blocks, [&](int node) {
    if (next == choices.jumps.size() || node != choices.jumps[next].truth.node) return;
    const Value& truth = choices.jumps[next++].truth;
    replay.change(truth, truth);
  });
  const auto change_in = [&](const Value& margin) { return record(replay.of(margin) - margin); };
  std::vector<MarginChanges> found;
  for (std::size_t k = 0; k < choices.jumps.size(); ++k) {
    if (const std::optional<Hindsight>& hindsight = choices.hindsights[k])
      found.push_back({change_in(choices.jumps[k].margin), change_in(hindsight->margin)});
  }
  return found;
}

}  // namespace gridstride::finance::exposure
