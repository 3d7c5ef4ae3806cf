#include "finance/script/book_plan.hpp"

#include <unordered_set>

#include "finance/script/plan.hpp"

namespace gridstride::finance::script {
namespace {

template <class Real>
class TypedPlan final : public BookPlan {
 public:
  TypedPlan(Plan<Real> plan, int thinning) : plan_(std::move(plan)), thinning_(thinning) {}

  [[nodiscard]] int outputs() const override { return plan_.outputs(); }
  [[nodiscard]] int thinning() const override { return thinning_; }
  [[nodiscard]] std::string warning() const override { return plan_.warning(); }
  void run(const runtime::Resources& resources, std::int64_t paths, const ProgressCallback& progress,
           montecarlo::BatchSums& sums) const override {
    simulate(resources, plan_, paths, progress, sums);
  }

 private:
  Plan<Real> plan_;
  int thinning_;
};

/// Writes the graph of some trades with its adjoint.
class BookWriter {
 public:
  BookWriter(const Market& market, std::span<const Contract> trades, const Simulation& simulation,
             const RunOptions& options)
      : draft(market, trades, simulation, options, model_outputs(trades)),
        graph_(draft.graph),
        precision_(simulation.precision),
        bandwidth_(bandwidth_for(simulation, options.paths)),
        adjoint_(graph_),
        replay_(graph_),
        pathwise_(graph_.constant(1, 0)),
        forward_{{0, graph_.cut()}} {
    for (const Contract& trade : trades)
      largest_notional = std::max(largest_notional, std::abs(trade.notional));
    int first_output = static_cast<int>(trades.size());
    for (int t = 0; t < std::ssize(trades); ++t) {
      add_trade(trades[t], t, first_output);
      first_output += most_outputs(*trades[t].terms);
    }
    if (graph_.has_adjoint()) {
      adjoint_.sweep(forward_[0]);
      const auto revalue = [this](auto changes) { return revalued(changes); };
      draft.model->add_greeks({adjoint_, total_ * pathwise_, revalue, bandwidth_});
    }
    draft.outputs = graph_.has_adjoint() ? draft.model->end_of_outputs() : first_output;
  }

  Draft draft;
  std::vector<TradeOutputs> outputs;
  double largest_notional = std::numeric_limits<double>::min();
  bool smooths = false;

 private:
  static int model_outputs(std::span<const Contract> trades) {
    int count = 0;
    for (const Contract& trade : trades) count += 1 + most_outputs(*trade.terms);
    return count;
  }

  void add_trade(const Contract& trade, int number, int first_output) {
    const auto decide = [&](const Decision& decision, int k) -> Value {
      // Before training, as in a pilot for the steps, only a last chance to exercise is taken.
      if (!trade.rules)
        return &decision.action == &trade.terms->payoff.actions.back() ? is_taken(decision, last_rule()) : 0;
      const Value taken = is_taken(decision, trade.rules->at(k));
      held_.insert(taken.node);
      return taken;
    };
    const TradePath path(graph_, draft.reader, *trade.terms, precision_, decide, first_output);
    outputs.push_back(path.outputs);
    graph_.sum(path.value * pathwise_, number);
    if (!graph_.has_adjoint()) return;

    for (const Value& truth : path.expressions.settled) held_.insert(truth.node);
    const double weight = trade.notional / largest_notional;
    total_ = fma(graph_.constant(weight), path.value, total_);
    forward_.push_back(path.blocks);
    forward_.push_back({static_cast<int>(graph_.block_starts.size()) - 1, graph_.cut()});
    PickedJump picked;
    if (const std::vector<Jump>& jumps = path.expressions.jumps; !jumps.empty()) {
      smooths = true;
      picked = pick_jump(replay_, path.blocks, path.value, jumps, *trade.margin_scales,
                         half_widths(jumps, *trade.margin_scales, bandwidth_), uniform());
      picked.seed = picked.seed * graph_.constant(weight);
    }
    adjoint_.seed(path.value, graph_.constant(weight, 0));
    adjoint_.sweep(path.blocks, [&](int jump) {
      return select(equal(picked.number, graph_.constant(jump)), picked.seed, 0);
    });
  }

  static Rule last_rule() { return {.fits = {Fit{.coefficients = {0}}}}; }

  /// All trades share one, so that their own Greeks add up to the book's.
  Value uniform() {
    if (uniform_.graph == nullptr) uniform_ = spare_uniform(graph_);
    return uniform_;
  }

  Value revalued(std::span<const std::pair<Value, Value>> changes) {
    replay_.clear();
    for (const auto& [old, changed] : changes) replay_.change(old, changed);
    for (const Blocks& blocks : forward_) {
      replay_.run(blocks, [&](int node) {
        const Value own(graph_, node);
        if (replay_.of(own).node != node && held_.contains(node)) replay_.change(own, own);
      });
    }
    return replay_.of(total_) * pathwise_;
  }

  Graph& graph_;
  Precision precision_;
  double bandwidth_;
  Adjoint adjoint_;
  Replay replay_;
  /// It is 1, but in the run that measures the bias it is 0.
  Value pathwise_;
  /// These blocks lead to the book's value. The first have the model, unless it goes along with a single
  /// trade.
  std::vector<Blocks> forward_;
  /// These nodes keep their values when a path is valued again.
  std::unordered_set<int> held_;
  Value total_ = 0;
  Value uniform_;
};

template <class Real>
std::vector<std::shared_ptr<const SidePlan>> typed_plans(BookWriter& book, const Simulation& simulation,
                                                         const RunOptions& options) {
  // The book's own pass is always compiled. A pilot, or a pass for one trade's Greeks, is seldom worth it.
  constexpr double patience = 0.5;
  const GreekMap greek_map =
      options.greeks == Greeks::none ? nullptr : book.draft.model->greek_map(book.largest_notional);
  std::vector<std::shared_ptr<const SidePlan>> plans;
  const auto add = [&](Plan<Real> plan, BookPlan::Purpose purpose) {
    const int thinning = purpose == BookPlan::Purpose::prices ? 1 : check_thinning;
    const auto typed = std::make_shared<TypedPlan<Real>>(std::move(plan), thinning);
    typed->purpose = purpose;
    typed->trades = book.outputs;
    typed->greek_map = greek_map;
    plans.push_back(typed);
  };
  const Plan<Real> plan(book.draft, simulation, options, options.bounds ? 0 : patience);
  add(plan, BookPlan::Purpose::prices);
  if (book.smooths) add(plan.for_bias(), BookPlan::Purpose::bias);
  for (int quarter = 0;
       quarter < quarter_count && greek_map && !plan.routine().listing.quarter_numbers.empty(); ++quarter)
    add(plan.for_quarter(quarter), BookPlan::Purpose::quarter_rules);
  return plans;
}

}  // namespace

std::vector<std::shared_ptr<const SidePlan>> plans_for(const Market& market, std::span<const Contract> trades,
                                                       const Simulation& simulation,
                                                       const RunOptions& options) {
  BookWriter book(market, trades, simulation, options);
  return simulation.precision == Precision::f32 ? typed_plans<float>(book, simulation, options)
                                                : typed_plans<double>(book, simulation, options);
}

double path_cost(const Market& market, std::span<const Contract> trades) {
  const BookWriter book(market, trades, {}, {.paths = 1});
  return instructions_each * static_cast<double>(book.draft.graph.nodes.size());
}

}  // namespace gridstride::finance::script
