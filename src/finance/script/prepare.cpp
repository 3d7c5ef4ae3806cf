#include "finance/script/prepare.hpp"

#include <bit>

#include "finance/exercise/regression.hpp"
#include "finance/script/regression.hpp"
#include "finance/script/trade_path.hpp"
#include "finance/script/upper_bound.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::script {
namespace {

/// A group of trades records at most about this many samples.
constexpr std::int64_t most_samples = std::int64_t{1} << 27U;

/// A few paths are quicker on the host. For a GPU it keeps to the instructions that every host has, so that
/// the results depend on the GPU alone.
runtime::Resources on_host(const runtime::Resources& resources, int threads) {
  runtime::Resources host;
  host.threads = threads;
  if (!resources.gpu) host.instruction_set = resources.instruction_set;
  return host;
}

/// Returns the settings for paths whose draws are independent of the pricing paths', and of the training's.
Simulation pilot_simulation(const Simulation& pricing) {
  return {.seed = pricing.seed ^ (std::uint64_t{1} << 61U), .scheme = pricing.scheme};
}

Value never_taken(const Decision& /*decision*/, int /*number*/) {
  return 0;
}

/// Finds the scales of these trades, and returns those for which some margin needs more paths.
std::vector<std::size_t> find_scales(const runtime::Resources& host, const Market& market,
                                     std::span<Contract> book, const std::vector<std::size_t>& chosen,
                                     const Simulation& pricing, int paths) {
  const std::vector<Contract> trades = picked<Contract>(book, chosen);
  const Simulation simulation = pilot_simulation(pricing);
  Draft draft(market, trades, simulation, {});
  std::vector<int> starts{0};
  std::vector<Jump::Side> sides;
  for (const Contract& trade : trades) {
    const TradePath path(draft.graph, draft.reader, *trade.terms, Precision::f32, never_taken);
    for (const Jump& jump : path.expressions.jumps) {
      draft.record(jump.margin);
      sides.push_back(jump.side);
    }
    starts.push_back(draft.sample_count);
  }
  const SampleTable table(host, draft, simulation, paths);
  std::vector<double> scales(starts.back());
  runtime::share_out(host.threads, std::ssize(scales), 64, [&](std::int64_t k, std::int64_t end) {
    for (; k < end; ++k) scales[k] = margin_scale(table.column(static_cast<int>(k)), sides[k]);
  });
  std::vector<std::size_t> unsure;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const std::vector own(scales.begin() + starts[k], scales.begin() + starts[k + 1]);
    if (std::ranges::count(own, 0) > 0) unsure.push_back(chosen[k]);
    book[chosen[k]].margin_scales = std::make_shared<const std::vector<double>>(own);
  }
  return unsure;
}

void find_all_scales(const runtime::Resources& host, const Market& market, std::span<Contract> book,
                     const Simulation& simulation, const TrainingWatch& watch) {
  constexpr int few_paths = 256;
  constexpr int many_paths = 16384;
  const auto count_samples = [](const Contract& trade) {
    return trade.terms->jumps ? std::ssize(trade.terms->payoff.expressions) : 0;
  };
  for (const auto& group : groups_of<Contract>(book, count_samples, most_samples / few_paths)) {
    watch(0);
    const std::vector<std::size_t> unsure = find_scales(host, market, book, group, simulation, few_paths);
    for (auto again :
         groups_of<Contract>(picked<Contract>(book, unsure), count_samples, most_samples / many_paths)) {
      watch(0);
      for (std::size_t& position : again) position = unsure[position];
      const auto fitting = most_samples / count_samples(book[again[0]]) / few_paths * few_paths;
      find_scales(host, market, book, again, simulation,
                  static_cast<int>(std::clamp<std::int64_t>(fitting, few_paths, many_paths)));
    }
  }
}

/// Writes a path that takes no amount, and that records each stage on itself and on its mirror image. The
/// draft must store its draws.
std::vector<StageSamples> record_stages(Draft& draft, const Terms& terms) {
  Graph& graph = draft.graph;
  Replay replay(graph);
  std::vector<StageSamples> stages;
  int first_block = graph.cut();
  const auto add_stage = [&](int side, const Value& paid, const Decision* decision) {
    const auto record = [&] {
      StateSamples samples{.paid = draft.record(replay.of(paid))};
      if (decision == nullptr) return samples;
      samples.offered = draft.record(replay.of(decision->offered));
      samples.amount = draft.record(replay.of(decision->amount));
      samples.deflator = draft.record(replay.of(decision->deflator));
      for (const Value& variable : decision->variables)
        samples.variables.push_back(draft.record(replay.of(variable)));
      return samples;
    };
    replay.clear();
    StageSamples& stage = stages.emplace_back(StageSamples{side, record(), {}});
    if (stages.size() > 1) {
      replay.run({first_block, graph.cut()}, [&](int node) {
        if (graph.nodes[node].op == Op::draw) replay.change({graph, node}, -Value(graph, node));
      });
      stage.mirrored = record();
    }
    first_block = graph.cut();
  };
  const TradePath path(
      graph, draft.reader, terms, Precision::f32, [&](const Decision& decision, int /*number*/) {
        add_stage(decision.action.kind == Action::Kind::exercise ? 1 : -1, decision.paid, &decision);
        return Value(0);
      });
  add_stage(0, path.value, nullptr);
  return stages;
}

/// Calls `body(k, threads, report)` for each k. They take a thread each, or else all the threads in turn.
template <class Body>
void share_among(int threads, std::size_t count, bool side_by_side, const TrainingWatch& watch,
                 const Body& body) {
  const auto share = [&](std::size_t done) { return static_cast<double>(done) / static_cast<double>(count); };
  const std::size_t at_once = side_by_side ? std::size_t{2} * threads : 1;
  for (std::size_t first = 0; first < count; first += at_once) {
    watch(share(first));
    if (at_once == 1) {
      body(first, threads, watch.part(share(first), share(first + 1)));
      continue;
    }
    runtime::share_each(threads, static_cast<std::int64_t>(std::min(at_once, count - first)),
                        [&](std::int64_t k) { body(first + k, 1, TrainingWatch([](double /*share*/) {})); });
  }
}

/// A book with more than this many trades that decide trains them on the host, side by side, and on fewer
/// paths.
constexpr std::size_t most_trained_alone = 8;

void train(const runtime::Resources& resources, const Market& market, Contract& trade,
           const Simulation& pricing, int thinning, const TrainingWatch& watch) {
  constexpr int samples_each = 32;
  const Simulation simulation = training_simulation(pricing, thinning);
  // Fewer paths serve where there are more dates, since the martingale then takes off more of their noise.
  const std::int64_t affordable =
      std::max<std::int64_t>(most_samples / 4 / samples_each / trade.terms->decision_count, 1024);
  const auto paths = static_cast<int>(std::min<std::int64_t>(
      simulation.paths.value_or(0), static_cast<int>(std::bit_floor<unsigned>(affordable))));
  Draft draft(market, {&trade, 1}, simulation, {});
  const std::vector<StageSamples> stages = record_stages(draft, *trade.terms);
  const SampleTable table(resources, draft, simulation, paths, watch.part(0, 0.3).callback());
  trade.rules = std::make_shared<const std::vector<Rule>>(
      fit_rules(table, stages, resources.threads, watch.part(0.3, 1)));
}

}  // namespace

void prepare(const runtime::Resources& resources, const Market& market, std::span<Contract> trades,
             const Simulation& simulation, bool greeks, bool bounds, const TrainingWatch& watch) {
  if (greeks) find_all_scales(on_host(resources, resources.threads), market, trades, simulation, watch);
  std::vector<Contract*> deciding;
  for (Contract& trade : trades) {
    if (trade.terms->has_decisions()) deciding.push_back(&trade);
  }
  const bool are_many = deciding.size() > most_trained_alone;
  share_among(resources.threads, deciding.size(), are_many, watch,
              [&](std::size_t k, int threads, const TrainingWatch& own) {
                Contract& trade = *deciding[k];
                const runtime::Resources host = on_host(resources, threads);
                const bool is_thinned = are_many || trade.terms->decision_count > 32;
                train(are_many ? host : resources, market, trade, simulation, is_thinned ? 4 : 1, own);
                const int thinning = are_many ? 4 : 1;
                if (bounds && trade.terms->has(Action::Kind::exercise))
                  trade.duality_gap = duality_gap(host, market, trade, pilot_simulation(simulation),
                                                  1024 / thinning, 400'000 / thinning);
              });
}

}  // namespace gridstride::finance::script
