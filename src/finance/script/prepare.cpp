#include "finance/script/prepare.hpp"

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
  for (const Contract& trade : trades) {
    const TradePath path(draft.graph, draft.reader, *trade.terms, Precision::f32, never_taken);
    for (const Jump& jump : path.expressions.jumps) draft.record(jump.margin);
    starts.push_back(draft.sample_count);
  }
  const SampleTable table(host, draft, simulation, paths);
  std::vector<double> scales(starts.back());
  runtime::share_out(host.threads, std::ssize(scales), 64, [&](std::int64_t k, std::int64_t end) {
    for (; k < end; ++k) scales[k] = margin_scale(table.column(static_cast<int>(k)));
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

TradeSamples record_decisions(Draft& draft, const Terms& terms) {
  TradeSamples samples{};
  const auto record = [&](const Decision& decision, int /*number*/) -> Value {
    DecisionSamples& own =
        samples.decisions.emplace_back(DecisionSamples{decision.action.kind == Action::Kind::exercise,
                                                       draft.record(decision.offered),
                                                       draft.record(decision.amount),
                                                       draft.record(decision.deflator),
                                                       draft.record(decision.paid),
                                                       {}});
    for (const Value& variable : decision.variables) own.variables.push_back(draft.record(variable));
    return 0;
  };
  samples.value = draft.record(TradePath(draft.graph, draft.reader, terms, Precision::f32, record).value);
  return samples;
}

/// Calls `body(k, threads, report)` for each k. Many take a thread each, and few take all the threads in
/// turn.
template <class Body>
void share_among(int threads, std::size_t count, const TrainingWatch& watch, const Body& body) {
  const auto share = [&](std::size_t done) { return static_cast<double>(done) / static_cast<double>(count); };
  const std::size_t at_once = count >= std::size_t{2} * threads ? std::size_t{2} * threads : 1;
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

void train_all(const runtime::Resources& resources, const Market& market, std::span<Contract> book,
               const Simulation& pricing, const TrainingWatch& watch) {
  constexpr int most_with_all_paths = 128;
  constexpr int samples_each = 16;
  const auto count_decisions = [](const Contract& trade) { return trade.terms->decision_count; };
  std::int64_t decisions = 0;
  for (const Contract& trade : book) decisions += count_decisions(trade);
  if (decisions == 0) return;
  const Simulation simulation = training_simulation(pricing, decisions > most_with_all_paths ? 4 : 1);
  const auto paths = static_cast<int>(simulation.paths.value_or(0));
  const auto groups = groups_of<Contract>(book, count_decisions, most_samples / samples_each / paths);
  share_among(1, groups.size(), watch, [&](std::size_t g, int /*threads*/, const TrainingWatch& own) {
    const std::vector<Contract> trades = picked<Contract>(book, groups[g]);
    Draft draft(market, trades, simulation, {});
    std::vector<TradeSamples> samples;
    for (const Contract& trade : trades) samples.push_back(record_decisions(draft, *trade.terms));
    const SampleTable table(resources, draft, simulation, paths, own.part(0, 0.3).callback());
    share_among(resources.threads, trades.size(), own.part(0.3, 1),
                [&](std::size_t k, int threads, const TrainingWatch& report) {
                  book[groups[g][k]].rules = std::make_shared<const std::vector<Rule>>(
                      fit_rules(table, samples[k], threads, report));
                });
  });
}

void find_gaps(const runtime::Resources& resources, const Market& market, std::span<Contract> book,
               const Simulation& pricing, const TrainingWatch& watch) {
  constexpr std::size_t most_with_all_paths = 8;
  std::vector<Contract*> bounded;
  for (Contract& trade : book) {
    if (trade.terms->has(Action::Kind::exercise)) bounded.push_back(&trade);
  }
  const int thinning = bounded.size() > most_with_all_paths ? 4 : 1;
  share_among(
      resources.threads, bounded.size(), watch, [&](std::size_t k, int threads, const TrainingWatch&) {
        bounded[k]->duality_gap = duality_gap(on_host(resources, threads), market, *bounded[k],
                                              pilot_simulation(pricing), 1024 / thinning, 400'000 / thinning);
      });
}

}  // namespace

void prepare(const runtime::Resources& resources, const Market& market, std::span<Contract> trades,
             const Simulation& simulation, bool greeks, bool bounds, const TrainingWatch& watch) {
  if (greeks) find_all_scales(on_host(resources, resources.threads), market, trades, simulation, watch);
  train_all(resources, market, trades, simulation, watch.part(0, 0.7));
  if (bounds) find_gaps(resources, market, trades, simulation, watch.part(0.7, 1));
}

}  // namespace gridstride::finance::script
