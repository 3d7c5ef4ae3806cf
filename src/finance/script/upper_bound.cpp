#include "finance/script/upper_bound.hpp"

#include <cmath>

#include "finance/script/plan.hpp"
#include "finance/script/trade_path.hpp"

namespace gridstride::finance::script {
namespace {

/// A holder's decision, or the trade's end, on a path on which the holder never exercises. Values are
/// today's, and include all that was paid before.
struct DualStage {
  /// It is the first block after the decision.
  int end;
  Value offered;
  Value is_taken;
  Value if_taken;
  Value estimate;
};

/// Returns the mean of a value over antithetic pairs of paths that take new draws in these blocks.
Value inner_mean(Replay& replay, Blocks blocks, const Value& value, int pairs, int& next_block) {
  Graph& graph = *value.graph;
  Value sum = graph.constant(0);
  int first_block = next_block;
  for (int inner = 0; inner < 2 * pairs; ++inner) {
    if (inner % 2 == 0) first_block = next_block;
    next_block = first_block;
    const Value sign = graph.constant(inner % 2 == 0 ? 1 : -1);
    replay.clear();
    replay.run(blocks, [&](int node) {
      const Value own(graph, node);
      const Op op = graph.nodes[node].op;
      if (op == Op::philox) replay.change(own, graph.add(Op::philox, 0, 0, next_block++));
      if (op == Op::normal) replay.change(own, sign * replay.of(own));
    });
    sum += replay.of(value);
  }
  return sum * graph.constant(0.5 / pairs);
}

}  // namespace

Estimate duality_gap(const runtime::Resources& resources, const Market& market, const Contract& trade,
                     const Simulation& simulation, int paths, int operations) {
  constexpr int most_pairs = 256;
  Draft draft(market, {&trade, 1}, simulation, {});
  Graph& graph = draft.graph;
  std::vector<DualStage> stages;
  const auto decide = [&](const Decision& decision, int number) -> Value {
    const Rule& rule = trade.rules->at(number);
    const Value taken = is_taken(decision, rule);
    if (decision.action.kind == Action::Kind::cancel) return taken;
    const auto worth = [&](const Value& amount) {
      return fma(select(decision.alive, amount, 0), decision.deflator, decision.paid);
    };
    const Value going_on = continuation_value(decision, rule);
    const Value best = select(taken, decision.amount, going_on);
    stages.push_back({0, decision.offered, taken, worth(decision.amount), worth(best)});
    stages.back().end = graph.cut();
    draft.draws.skip_to_block();
    return 0;
  };
  const TradePath path(graph, draft.reader, *trade.terms, Precision::f32, decide);
  stages.push_back({path.blocks.end, 1, 1, path.value, path.value});

  const int pairs = std::clamp(operations / static_cast<int>(2 * graph.nodes.size()), 1, most_pairs);
  Replay replay(graph);
  int next_block = DrawStream::first_spare_block;
  Value martingale = graph.constant(0);
  Value best = graph.constant(-1e37);
  Value by_rule = graph.constant(0);
  Value undecided = graph.constant(1);
  for (std::size_t k = 0; k < stages.size(); ++k, graph.cut()) {
    const DualStage& stage = stages[k];
    if (k > 0)
      martingale += stage.estimate -
                    inner_mean(replay, {stages[k - 1].end, stage.end}, stage.estimate, pairs, next_block);
    const Value hedged = stage.if_taken - martingale;
    best = select(stage.offered, maximum(best, hedged), best);
    by_rule = select(undecided, hedged, by_rule);
    undecided = undecided * (1 - stage.is_taken);
  }
  const int sample = draft.record(best - by_rule);

  double sum = 0;
  double squares = 0;
  for (const double gap : SampleTable(resources, draft, simulation, paths).column(sample)) {
    sum += gap;
    squares += gap * gap;
  }
  return {sum / paths, std::sqrt(std::max(squares - (sum * sum / paths), 0.0) / (paths - 1) / paths)};
}

}  // namespace gridstride::finance::script
