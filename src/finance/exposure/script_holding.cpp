#include "finance/exposure/script_holding.hpp"

#include <algorithm>

#include "finance/script/results.hpp"

namespace gridstride::finance::exposure {
namespace {

using script::Contract;
using script::Expression;
using script::Terms;

/// A regression takes at most this many of the numbers that a script remembers, and of its truth values.
constexpr std::size_t most_numbers = 5;
constexpr std::size_t most_flags = 3;
/// A model's state lists its assets one by one only if they are this few.
constexpr std::size_t most_assets_in_state = 3;

/// What a script has found by some time, and still needs after it. Each list has positions of expressions.
struct Memory {
  std::vector<int> numbers;
  std::vector<int> flags;
};

/// Returns the time of the last event that takes each expression as an operand.
std::vector<double> last_needs(const Terms& terms) {
  const script::Payoff& payoff = terms.payoff;
  std::vector<double> needs(payoff.expressions.size());
  for (const script::Event& event : terms.events) {
    const auto need = [&](std::initializer_list<int> operands) {
      for (const int operand : operands) {
        if (operand >= 0) needs[operand] = event.time;
      }
    };
    for (const int index : event.expressions) {
      const Expression& expression = payoff.expressions[index];
      if (expression.kind != Expression::Kind::observation) need({expression.a, expression.b, expression.c});
    }
    for (const int index : event.actions)
      need({payoff.actions[index].amount, payoff.actions[index].condition});
  }
  return needs;
}

/// Returns a memory for each time before the script's last event. It has the latest values first.
std::vector<Memory> memories_of(const Terms& terms, std::span<const double> times) {
  const std::vector<double> needs = last_needs(terms);
  std::vector<Memory> memories;
  std::vector<int> live;
  auto event = terms.events.begin() + 1;
  for (const double time : times.first(first_from(times, terms.events.back().time))) {
    for (; event->time <= time + instant; ++event)
      live.insert(live.end(), event->expressions.begin(), event->expressions.end());
    std::erase_if(live, [&](int index) { return needs[index] <= time + instant; });
    Memory& memory = memories.emplace_back();
    for (auto index = live.rbegin(); index != live.rend() && memory.numbers.size() < most_numbers; ++index) {
      const Expression::Kind kind = terms.payoff.expressions[*index].kind;
      const bool is_truth = kind >= Expression::Kind::greater && kind <= Expression::Kind::negation;
      (is_truth && memory.flags.size() < most_flags ? memory.flags : memory.numbers).push_back(*index);
    }
  }
  return memories;
}

/// Whether the script's value depends on nothing but the market's state.
bool is_markovian(const Terms& terms, std::span<const double> times) {
  return !terms.has_decisions() && std::ranges::all_of(memories_of(terms, times), [](const Memory& memory) {
    return memory.numbers.empty() && memory.flags.empty();
  });
}

/// It is one script, or several that are Markovian and observe the same assets.
class ScriptHolding final : public Holding {
 public:
  explicit ScriptHolding(const HeldSet& set) : schedule_(set.schedule), suspends_(set.suspends_payments()) {}

  void add(std::size_t trade, const Contract& contract) {
    const Terms& terms = *contract.terms;
    trades.push_back(trade);
    contracts_.push_back(&contract);
    if (longest_ == nullptr || terms.horizon > longest_->horizon) longest_ = &terms;
    open_times_ = std::max(open_times_, first_from(schedule_.times, terms.events.back().time));
    for (const script::Event& event : terms.events) {
      for (const int index : event.actions)
        each_time_owed(event.time, terms.payoff.actions[index].time, [&](int k, bool /*is_paid*/) {
          dues_[k].push_back(terms.payoff.actions[index].time);
        });
    }
  }

  void read(Scenario& scenario, double time) const override {
    const int k = first_from(schedule_.times, time);
    if (k > 0 && k < open_times_) market_state(scenario, time);
    for (const double due : dues_[k]) {
      scenario.draft.graph.cut();
      scenario.draft.reader.deflator(time, due);
    }
    scenario.draft.graph.cut();
  }

  [[nodiscard]] HoldingPath write(Scenario& scenario, std::optional<int> first_output) const override {
    HoldingPath found(schedule_);
    Prospect& prospect = found.prospects.emplace_back();
    for (int k = 0; k < open_times_; ++k) {
      prospect.outlooks.push_back({.is_open = 1, .decided = 0});
      if (k > 0) prospect.outlooks[k].variables = market_state(scenario, schedule_.times[k]);
    }
    layouts_.clear();
    for (const Contract* contract : contracts_) {
      write_trade(scenario, *contract, first_output, found);
      if (first_output) *first_output += most_outputs(*contract->terms);
    }
    return found;
  }

  [[nodiscard]] double share_by_rule() const override { return longest_->has_decisions() ? 1 : 0; }

  [[nodiscard]] int outputs() const override {
    int count = 0;
    for (const Contract* contract : contracts_) count += most_outputs(*contract->terms);
    return count;
  }

  void check(std::span<const double> sums) const override {
    for (std::size_t k = 0; k < contracts_.size(); ++k)
      check_faults(*contracts_[k]->terms, layouts_[k], sums);
  }

 private:
  /// Calls `visit(k, is_paid)` for each of the schedule's times at which a payment is owed, and for the first
  /// at which it has been made, if that matters.
  template <class Visit>
  void each_time_owed(double settled, double due, const Visit& visit) const {
    const int made = first_from(schedule_.times, due);
    for (int k = first_from(schedule_.times, settled); k < made; ++k) visit(k, false);
    if (suspends_ && made > 0 && made < std::ssize(schedule_.times)) visit(made, true);
  }

  std::vector<Value> market_state(Scenario& scenario, double time) const {
    script::MarketReader& reader = scenario.draft.reader;
    scenario.draft.graph.cut();
    std::vector<Value> variables = reader.state(time, *longest_);
    for (std::size_t k = 0; k < longest_->assets.size() && longest_->assets.size() > most_assets_in_state;
         ++k) {
      scenario.draft.graph.cut();
      variables.push_back(reader.observe({script::Observable::Kind::spot, time, longest_->assets[k]}));
    }
    return variables;
  }

  void write_trade(Scenario& scenario, const Contract& contract, std::optional<int> first_output,
                   HoldingPath& found) const {
    script::Graph& graph = scenario.draft.graph;
    JumpGroup exercises{.keeps_price = true, .jumps = {}};
    std::vector<script::Decision> decisions;
    const auto decide = [&](const script::Decision& decision, int k) {
      const Value margin = exercise_margin(decision, contract.rules->at(k));
      const Value is_better = greater(margin, 0);
      const Value has_choice = decision.alive * decision.offered;
      if (decision.action.time > 0) {
        exercises.jumps.push_back({margin, is_better, decision.action.time, script::Jump::Side::across});
        exercises.hindsights.push_back({has_choice * (1 - is_better), 0});
        decisions.push_back(decision);
      }
      return has_choice * is_better;
    };
    script::TradePath path(graph, scenario.draft.reader, *contract.terms, scenario.precision, decide,
                           first_output);
    layouts_.push_back(path.outputs);
    for (std::size_t k = 0; k < decisions.size(); ++k, graph.cut()) {
      const script::Decision& decision = decisions[k];
      const Value gain = decision.amount - undeflated(path.value - decision.paid, decision.deflator);
      exercises.hindsights[k].margin = decision.action.kind == script::Action::Kind::exercise ? gain : -gain;
    }
    found.jump_groups.push_back(std::move(exercises));
    if (contract.margin_scales)
      found.jump_groups.push_back({false, path.expressions.jumps, *contract.margin_scales});

    const Value notional = graph.constant(contract.notional);
    found.value = fma(notional, path.value, found.value);
    for (const auto& [settled, due, amount, value_so_far] : path.payments) {
      if (due < instant) found.value = fma(-notional, amount, found.value);
      each_time_owed(settled, due, [&](int k, bool is_paid) {
        Value& sum = (is_paid ? found.paid : found.owed)[k];
        sum = fma(notional * amount, scenario.draft.reader.deflator(schedule_.times[k], due), sum);
        graph.cut();
      });
    }
    Prospect& prospect = found.prospects[0];
    prospect.total = fma(notional, path.value, prospect.total);
    prospect.end = std::max(prospect.end, contract.terms->events.back().time);
    Value decided = 0;
    auto payment = path.payments.begin();
    for (int k = 0; k < open_times_; ++k, graph.cut()) {
      for (; payment != path.payments.end() && payment->settled <= schedule_.times[k] + instant; ++payment)
        decided = payment->value_so_far;
      prospect.outlooks[k].decided = fma(notional, decided, prospect.outlooks[k].decided);
    }
    if (contracts_.size() == 1) add_memory(*contract.terms, path, prospect);
  }

  void add_memory(const Terms& terms, script::TradePath& path, Prospect& prospect) const {
    script::Graph& graph = *path.value.graph;
    const std::vector<Memory> memories = memories_of(terms, schedule_.times);
    const Value last_day = path.last_day();
    for (int k = 1; k < open_times_; ++k) {
      Outlook& outlook = prospect.outlooks[k];
      // The last day is found from the whole path, but whether it has passed is known at the time.
      graph.cut();
      outlook.is_open = greater(last_day, graph.constant(terms.day_at(schedule_.times[k] + instant) - 0.5));
      for (const int index : memories[k].flags) outlook.flags.push_back(path.expressions.value(index));
      // The script's own variables come early, so that they have splines of their own.
      auto place = outlook.variables.begin() + std::min<std::ptrdiff_t>(2, std::ssize(outlook.variables));
      for (const int index : memories[k].numbers)
        place = outlook.variables.insert(place, path.expressions.value(index)) + 1;
    }
    graph.cut();
  }

  const Schedule& schedule_;
  bool suspends_;
  std::vector<const Contract*> contracts_;
  const Terms* longest_ = nullptr;
  /// Something is still to be decided at this many of the schedule's times.
  int open_times_ = 0;
  /// For each of the schedule's times, these are the times of the payments that must be valued then.
  std::vector<std::vector<double>> dues_{schedule_.times.size()};
  /// These are from the last graph that was written.
  mutable std::vector<script::TradeOutputs> layouts_;
};

}  // namespace

void hold_scripts(HeldSet& set, const Pooling& pooling,
                  const std::function<const script::Contract*(std::size_t)>& contract_of) {
  std::map<std::vector<int>, ScriptHolding*> pools;
  for (const std::size_t t : set.terms.trades) {
    const Contract* contract = contract_of(t);
    if (contract == nullptr) continue;
    const bool is_pooled = !pooling.stands_alone(t) && is_markovian(*contract->terms, set.schedule.times);
    ScriptHolding* alone = nullptr;
    ScriptHolding*& holding = is_pooled ? pools[contract->terms->assets] : alone;
    if (holding == nullptr) {
      auto made = std::make_unique<ScriptHolding>(set);
      holding = made.get();
      set.holdings.push_back(std::move(made));
    }
    holding->add(t, *contract);
  }
}

void list_payments(const script::Terms& terms, std::vector<double>& times) {
  std::ranges::transform(terms.payoff.actions, std::back_inserter(times), &script::Action::time);
}

void warn_of_script(const script::Terms& terms, std::vector<std::string>& warnings) {
  for (const std::string& warning : terms.payoff.warnings)
    warnings.push_back(fmt::format("{}: {}", terms.place, warning));
}

}  // namespace gridstride::finance::exposure
