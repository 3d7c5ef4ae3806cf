#include "finance/exposure/cva_graph.hpp"

namespace gridstride::finance::exposure {
namespace {

/// A credit curve is fitted on today's discount factors. This returns the derivatives of the total CVA by
/// those, through the fits alone, by their times. They are small, so the training paths' exposures serve.
std::map<double, double> slopes_through_credit(const Portfolio& portfolio, std::span<const TrainedSet> sets) {
  std::map<double, double> slopes;
  for (const TrainedSet& set : sets) {
    for (const auto& [time, by_log] : set.credit.gradient(set.fits.epe).by_log_discount) {
      const double reached = std::min(time, portfolio.horizon);
      if (by_log != 0) slopes[reached] += by_log / portfolio.market.discount(reached);
    }
  }
  return slopes;
}

/// Each set goes forward and back in turn, so that all use the same memory.
class CvaWriter {
 public:
  CvaWriter(Scenario& scenario, double bandwidth)
      : scenario_(scenario),
        graph_(scenario.draft.graph),
        bandwidth_(bandwidth),
        adjoint_(graph_),
        replay_(graph_),
        pathwise_(graph_.constant(1, 0)),
        forward_{{0, graph_.cut()}} {}

  void add_set(const TrainedSet& set, const BoundaryWeights* weights) {
    const int first = graph_.cut();
    // The boundaries' weights make up for the noise of the rules of exercise, so only they vary by quarter.
    const std::size_t varied = graph_.quarter_numbers.size();
    const SetPath path = write_set(scenario_, set.held, set.fits, set.credit.cva, set.outputs);
    graph_.quarter_numbers.resize(varied);
    if (!graph_.has_adjoint()) return;
    const SetJumps choices(set.fits, path, JumpKind::choices, bandwidth_);
    const SetJumps conditions(set.fits, path, JumpKind::conditions, bandwidth_);
    const Value cva =
        weights == nullptr ? path.cva : path.cva + boundary_term(graph_, *weights, path, choices);
    total_ += cva;
    const script::Blocks blocks = forward_.emplace_back(script::Blocks{first, graph_.cut()});
    // A choice leaves the price as it is, so what the path goes on to get would add only noise to its jump.
    choices.seed(adjoint_, choices.pick(replay_, blocks, path.fitted_cva), pathwise_);
    conditions.seed(adjoint_, conditions.pick(replay_, blocks, cva), 1);
    smooths_payments = smooths_payments || !conditions.jumps.empty();
    adjoint_.seed(cva, pathwise_);
    adjoint_.sweep(blocks, [](int /*jump*/) { return Value(0); });
  }

  void finish(const std::map<double, double>& by_discount) {
    for (const auto& [time, slope] : by_discount) {
      adjoint_.seed(scenario_.draft.reader.deflator(0, time), graph_.constant(slope, 0));
      graph_.cut();
    }
    adjoint_.sweep(forward_[0]);
    const auto revalue = [this](auto changes) {
      replay_.clear();
      for (const auto& [old, changed] : changes) replay_.change(old, changed);
      for (const script::Blocks& blocks : forward_) replay_.run(blocks);
      return replay_.of(total_) * pathwise_;
    };
    scenario_.draft.model->add_greeks({adjoint_, total_ * pathwise_, revalue, bandwidth_});
  }

  bool smooths_payments = false;

 private:
  Scenario& scenario_;
  script::Graph& graph_;
  double bandwidth_;
  script::Adjoint adjoint_;
  script::Replay replay_;
  /// It is 1, but in the run that measures the bias of smoothing it is 0.
  Value pathwise_;
  /// These blocks lead to the total CVA. The first have the model.
  std::vector<script::Blocks> forward_;
  Value total_ = 0;
};

}  // namespace

CvaGraph write_cva_graph(const Portfolio& portfolio, std::span<const TrainedSet> sets,
                         std::span<const BoundaryWeights> weights, const Simulation& simulation,
                         const RunOptions& options, const TrainingWatch& watch) {
  const bool has_adjoint = options.greeks != Greeks::none;
  const std::map<double, double> by_discount =
      has_adjoint ? slopes_through_credit(portfolio, sets) : std::map<double, double>();
  const auto read_discounts = [&](Scenario& scenario, double now) {
    for (auto each = by_discount.begin(); now == 0 && each != by_discount.end();
         ++each, scenario.draft.graph.cut())
      scenario.draft.reader.deflator(0, each->first);
  };
  // A model takes the first outputs for the prices of its contracts.
  const int first_output = std::max(sets.back().outputs.end, static_cast<int>(portfolio.contracts.size()));
  std::unique_ptr<Scenario> scenario = portfolio.scenario(simulation, options, first_output, read_discounts);
  CvaWriter writer(*scenario, script::bandwidth_for(simulation, options.paths));
  for (std::size_t s = 0; s < sets.size(); ++s) {
    watch(1);
    writer.add_set(sets[s], weights.empty() ? nullptr : &weights[s]);
  }
  if (has_adjoint) writer.finish(by_discount);
  scenario->draft.outputs = has_adjoint ? scenario->draft.model->end_of_outputs() : first_output;
  return {std::move(scenario), writer.smooths_payments};
}

}  // namespace gridstride::finance::exposure
