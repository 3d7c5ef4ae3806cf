#include "finance/exposure/holding.hpp"

#include <algorithm>

#include "runtime/workspace.hpp"

namespace gridstride::finance::exposure {
namespace {

/// Half the time of writing a large graph would go on the page faults of its growing lists.
template <class T>
void make_room(std::vector<T>& list) {
  constexpr std::size_t bytes = std::size_t{32} << 20U;
  list.reserve(bytes / sizeof(T));
  runtime::prefer_huge_pages(list.data(), bytes);
}

}  // namespace

script::Contract clock_of(std::vector<double> times, double horizon) {
  // Times that are only an instant apart are all kept, since each is looked up by its very value.
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  script::Payoff payoff;
  for (const double time : times)
    payoff.observables.push_back({script::Observable::Kind::bond, time, 0, time, std::max(time, horizon)});
  return {std::make_shared<const script::Terms>(std::move(payoff), "")};
}

std::unique_ptr<Scenario> Portfolio::scenario(const Simulation& simulation, const RunOptions& options,
                                              int first_output,
                                              const std::function<void(Scenario&, double)>& also) const {
  std::map<double, std::vector<const Holding*>> readers;
  for (const HeldSet& set : sets) {
    for (const auto& holding : set.holdings) {
      for (const double time : set.schedule.times) readers[time].push_back(holding.get());
      for (const double time : holding->decision_times()) readers[time].push_back(holding.get());
    }
  }
  // NOLINTNEXTLINE(*-make-unique): a draft cannot be moved
  std::unique_ptr<Scenario> scenario(new Scenario{
      {market, contracts, simulation, options, first_output, /*for_exposure=*/true}, simulation.precision});
  script::Graph& graph = scenario->draft.graph;
  make_room(graph.nodes);
  make_room(graph.look_ups);
  make_room(graph.curve.terms);
  scenario->draft.reader.read_ahead(contracts, [&](double time) {
    if (also) also(*scenario, time);
    if (!readers.contains(time)) return;
    scenario->deflator(time);
    for (const Holding* holding : readers[time]) holding->read(*scenario, time);
  });
  graph.cut();
  return scenario;
}

Pooling::Pooling(const ExposureSettings& settings, const Simulation& simulation, std::size_t trades)
    : has_shares_(simulation.per_trade || trades <= ExposureSettings::max_trades_with_shares),
      is_new_(trades) {
  for (const std::size_t t : settings.new_trades) is_new_[t] = true;
}

}  // namespace gridstride::finance::exposure
