#include "finance/script/plan.hpp"

#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::finance::script {

Draft::Draft(const Market& market, std::span<const Contract> trades, const Simulation& simulation,
             const RunOptions& options, int first_output, bool for_exposure)
    : market(market),
      stores_draws(simulation.sampler != Sampler::philox || simulation.normals || options.merged_draws),
      graph(options.greeks != Greeks::none),
      draws(graph, stores_draws),
      model(
          market.path({graph, draws, trades, options.greeks, simulation.scheme, first_output, for_exposure})),
      reader(graph, *model) {
  if (!for_exposure && trades.size() > 1) reader.read_ahead(trades);
}

int Draft::record(const Value& value) {
  graph.add(Op::record, value, 0, sample_count);
  return sample_count++;
}

template <class Real>
Plan<Real>::Plan(Draft& draft, const Simulation& simulation, const RunOptions& options, double patience)
    : routine_(std::make_shared<Routine>(draft.graph)),
      draws_(simulation, options.paths, draft.market.step_lengths(), draft.market.factor_variances(),
             options.merged_draws),
      look_ups_(routine_->listing.look_ups.begin(), routine_->listing.look_ups.end()),
      patience_(patience) {
  const Listing& listing = routine_->listing;
  numbers_.reserve(listing.numbers.size());
  for (const Number& number : listing.numbers) numbers_.push_back(static_cast<Real>(number.value));
  shape_.stores_draws = draft.stores_draws || listing.has_routines();
  shape_.first_node_sum = shape_.stores_draws ? draws_.stored() : 0;
  shape_.node_sets = listing.node_sets;
  shape_.first_reserved = shape_.first_node_sum + (listing.node_sets * node_count);
  shape_.memory_size = shape_.first_reserved + listing.curve.reserved;
  shape_.outputs = draft.outputs;
  shape_.sample_values = draft.sample_count;
}

template <class Real>
Plan<Real> Plan<Real>::for_bias() const {
  Plan other = *this;
  std::ranges::transform(routine_->listing.numbers, other.numbers_.begin(),
                         [](const Number& number) { return static_cast<Real>(number.for_bias); });
  return other;
}

template <class Real>
Plan<Real> Plan<Real>::for_quarter(int quarter) const {
  Plan other = *this;
  for (const auto& [number, values] : routine_->listing.quarter_numbers)
    other.numbers_[number] = static_cast<Real>(values.at(quarter));
  return other;
}

template <class Real>
double Plan<Real>::cost() const {
  const Listing& listing = routine_->listing;
  // A routine does about ten operations for each number that it keeps.
  const auto operations = static_cast<double>(std::ssize(listing.nodes) + (10 * listing.curve.reserved));
  return (100 + (instructions_each * operations)) * sizeof(Real) / sizeof(float);
}

template class Plan<float>;
template class Plan<double>;

SampleTable::SampleTable(const runtime::Resources& resources, Draft& draft, const Simulation& simulation,
                         int paths, const ProgressCallback& progress, double patience)
    : paths_(paths),
      count_(draft.sample_count),
      values_(
          std::static_pointer_cast<float>(runtime::allocate_on_host(sizeof(float) * paths * (count_ + 1)))) {
  // A download would take the faults of fresh pages one at a time, which is slower than its copying.
  constexpr std::int64_t page_values = 1024;
  const std::int64_t pages = resources.gpu ? std::int64_t{paths} * count_ / page_values : 0;
  runtime::share_out(resources.threads, pages, 512, [&](std::int64_t page, std::int64_t end) {
    for (; page < end; ++page) values_.get()[page * page_values] = 0;
  });
  // Only a whole layer of tiles has no gaps.
  const int layer_paths = round_up(paths, montecarlo::batch_count * montecarlo::tile_paths);
  const Plan<float> plan(draft, simulation, {.paths = layer_paths}, patience);
  montecarlo::BatchSums unused(plan.outputs(), montecarlo::batch_count);
  unused.keep_to({0, paths / montecarlo::tile_paths});
  simulate(resources, plan, layer_paths, progress, unused, values_.get());
}

std::vector<float> SampleTable::column(int sample) const {
  constexpr std::size_t tile_paths = montecarlo::tile_paths;
  std::vector<float> values(paths_);
  for (std::size_t tile = 0; tile < paths_ / tile_paths; ++tile)
    std::copy_n(values_.get() + (((tile * count_) + sample) * tile_paths), tile_paths,
                &values[tile * tile_paths]);
  return values;
}

}  // namespace gridstride::finance::script
