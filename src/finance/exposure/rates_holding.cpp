#include "finance/exposure/rates_holding.hpp"

#include <algorithm>
#include <bit>

#include "finance/exposure/bond_ledger.hpp"

#include "finance/script/trade_path.hpp"

namespace gridstride::finance::exposure {
/// Takes a path through the holding's decisions and its schedule's times, in order.
class RatesHolding::Writer {
 public:
  Writer(const RatesHolding& holding, Scenario& scenario)
      : holding_(holding),
        scenario_(scenario),
        graph_(scenario.draft.graph),
        times_(holding.schedule_.times),
        path_(holding.schedule_),
        ledger_(scenario, holding.schedule_, holding.suspends_, path_) {
    const RatesPayments& payments = holding.payments_;
    if (!payments.europeans.empty()) add_strand(payments.europeans, nullptr);
    for (const Bermudan& bermudan : payments.bermudans) add_strand(bermudan.rights, &bermudan);
  }

  HoldingPath write() && {
    for (const Coupons& coupons : holding_.payments_.certain) ledger_.enter({scenario_, coupons}, 1);
    for (const double time : times_) {
      for (Strand& strand : strands_) {
        decide_until(strand, time);
        if (strand.next < strand.decisions.size()) add_outlook(strand, time);
      }
      ledger_.close();
    }
    for (Strand& strand : strands_) {
      decide_until(strand, HUGE_VAL);
      path_.prospects.push_back(std::move(strand.prospect));
      path_.jump_groups.push_back(std::move(strand.exercises));
    }
    return std::move(path_);
  }

 private:
  struct Decision {
    std::size_t right;
    Right::Part part;
    /// This is the last point of the grid that this decision or any later one needs.
    int last_bond = 0;
  };
  /// It is a Bermudan, or all the European options.
  struct Strand {
    std::span<const Right> rights;
    const Bermudan* bermudan;
    std::vector<Decision> decisions{};
    std::size_t next = 0;
    /// These are the rights that have been written, and that are still needed.
    std::map<std::size_t, GraphRight> written{};
    Value is_alive = 1;
    Prospect prospect{};
    JumpGroup exercises{.is_exercise = true, .jumps = {}};
  };

  void add_strand(std::span<const Right> rights, const Bermudan* bermudan) {
    std::vector<Decision>& decisions = strands_.emplace_back(Strand{rights, bermudan}).decisions;
    for (std::size_t k = 0; k < rights.size(); ++k) {
      for (const Right::Part& part : rights[k].parts) decisions.push_back({k, part, rights[k].last_bond});
    }
    // Like options at one time come together, so that they share their code in a kernel.
    std::ranges::stable_sort(decisions, {}, [&](const Decision& decision) {
      const Right& right = rights[decision.right];
      const bool is_european = bermudan == nullptr;
      return std::tuple(decision.part.time, is_european && right.delivers,
                        is_european && decision.part.time == right.parts[0].time,
                        is_european ? right.coupons[0].amounts.size() : 0, is_european ? right.paid : 0);
    });
    for (std::size_t k = decisions.size(); k-- > 1;)
      decisions[k - 1].last_bond = std::max(decisions[k - 1].last_bond, decisions[k].last_bond);
  }

  const GraphRight& written(Strand& strand, std::size_t right) {
    graph_.cut();
    return strand.written.try_emplace(right, scenario_, strand.rights[right]).first->second;
  }

  void decide_until(Strand& strand, double time) {
    for (; strand.next < strand.decisions.size() && strand.decisions[strand.next].part.time <= time + instant;
         ++strand.next) {
      const Decision& decision = strand.decisions[strand.next];
      decide(strand, written(strand, decision.right), decision);
      if (decision.part.time == strand.rights[decision.right].parts.back().time)
        strand.written.erase(decision.right);
    }
    graph_.cut();
  }

  void decide(Strand& strand, const GraphRight& right, const Decision& decision) {
    const auto [time, share] = decision.part;
    const Value underlying = right.underlying(scenario_, time);
    const Value notional = right.notional(graph_, share);
    if (strand.bermudan == nullptr && !right.terms.delivers) {
      const Value payoff = notional * maximum(underlying, 0);
      strand.prospect.total += payoff;
      ledger_.enter_cash(payoff, right.terms.paid);
      return;
    }
    const Value margin =
        strand.bermudan == nullptr ? underlying : margin_of(strand, decision.right, underlying);
    const Value is_better = greater(margin, 0);
    // Each European is a group of its own, since the nearness of others says nothing of how its exposure
    // jumps.
    std::vector<script::Jump>& jumps = strand.bermudan == nullptr
                                           ? path_.jump_groups.emplace_back(JumpGroup{true, {}}).jumps
                                           : strand.exercises.jumps;
    if (time > 0) jumps.push_back({margin, is_better, time, script::Jump::Side::across});
    const Value is_taken = strand.is_alive * is_better;
    if (strand.bermudan != nullptr) strand.is_alive = strand.is_alive - is_taken;
    const Value taken = notional * is_taken;
    strand.prospect.total = fma(taken, underlying, strand.prospect.total);
    if (!right.terms.delivers) return ledger_.enter_cash(taken * underlying, right.terms.paid);
    for (const GraphCoupons& coupons : right.coupons) ledger_.enter(coupons, taken);
  }

  Value margin_of(const Strand& strand, std::size_t k, const Value& underlying) {
    static const script::Action exercise{.kind = script::Action::Kind::exercise};
    const Right& right = strand.rights[k];
    const Value deflator = scenario_.deflator(right.parts[0].time);
    graph_.cut();
    const Value amount = undeflated(underlying, deflator);
    return exercise_margin(
        {exercise, 1, amount, deflator, holding_.decision_state(scenario_, right, amount), 0, 1},
        strand.bermudan->rules.at(k));
  }

  void add_outlook(Strand& strand, double time) {
    Outlook& outlook = strand.prospect.outlooks.emplace_back(Outlook{strand.is_alive, strand.prospect.total});
    if (time == 0) return;
    const Decision& next = strand.decisions[strand.next];
    const Right& right = strand.rights[next.right];
    const bool is_one_swap = strand.bermudan != nullptr || strand.rights.size() == 1;
    outlook.variables =
        holding_.curve_state(scenario_, time, is_one_swap ? right.first_bond : 0, next.last_bond,
                             /*has_short_rate=*/!is_one_swap && holding_.is_one_of_many_);
    if (holding_.is_one_of_many_) return;
    const Value underlying = written(strand, next.right).underlying(scenario_, time);
    outlook.variables.insert(outlook.variables.begin(), undeflated(underlying, scenario_.deflator(time)));
    graph_.cut();
  }

  const RatesHolding& holding_;
  Scenario& scenario_;
  script::Graph& graph_;
  const std::vector<double>& times_;
  HoldingPath path_;
  BondLedger ledger_;
  std::vector<Strand> strands_;
};

RatesHolding::RatesHolding(const rates::Model& model, const HeldSet& set, RatesPayments payments,
                           bool is_one_of_many)
    : model_(model),
      schedule_(set.schedule),
      suspends_(set.suspends_payments()),
      is_one_of_many_(is_one_of_many),
      payments_(std::move(payments)) {}

std::vector<double> RatesHolding::decision_times() const {
  std::vector<double> times;
  const auto list = [&](const std::vector<Right>& rights) {
    for (const Right& right : rights) {
      for (const Right::Part& part : right.parts) times.push_back(part.time);
    }
  };
  list(payments_.europeans);
  for (const Bermudan& bermudan : payments_.bermudans) list(bermudan.rights);
  keep_distinct(times);
  return times;
}

void RatesHolding::read(Scenario& scenario, double time) const {
  const auto [entry, is_new] = scenario.curves.try_emplace(time);
  if (!is_new) return;
  rates::CurvePathModel& model = curve_model(scenario);
  script::Graph& graph = scenario.draft.graph;
  Scenario::Curve& curve = entry->second;
  for (int point = 0; point <= model.last_bond(); ++point)
    curve.deflated_bonds.push_back(model.deflated_bond(point));
  graph.cut();
  const Value bank_account = undeflated(1, scenario.deflator(time));
  curve.bonds.resize(curve.deflated_bonds.size(), 1);
  for (std::size_t point = first_from(model_.times, time + (2 * instant)); point < curve.bonds.size();
       ++point) {
    graph.cut();
    curve.bonds[point] = curve.deflated_bonds[point] * bank_account;
  }
  graph.cut();
  curve.log_volatility = model.log_volatility();
}

std::vector<Value> RatesHolding::curve_state(Scenario& scenario, double time, int first, int last,
                                             bool has_short_rate) const {
  const Scenario::Curve& curve = scenario.curves.at(time);
  const int now = first_from(model_.times, time + (2 * instant)) - 1;
  first = std::max(first, now + 1);
  std::vector<int> points{last, first, (first + last) / 2};
  if (has_short_rate) points = {last, now + 2, now + 8, now + ((last - now) / 2)};
  std::vector<Value> variables;
  std::vector<int> taken;
  for (int point : points) {
    if (point <= now || point > last) continue;
    // The nearest power of two stands for a bond's periods to maturity.
    if (is_one_of_many_) point = now + static_cast<int>(std::bit_floor<unsigned>((point - now) * 3 / 2));
    point = std::min<int>(point, static_cast<int>(curve.bonds.size()) - 1);
    if (std::ranges::count(taken, point) > 0) continue;
    taken.push_back(point);
    variables.push_back(curve.bonds[point]);
  }
  if (curve.log_volatility) variables.push_back(*curve.log_volatility);
  return variables;
}

std::vector<Value> RatesHolding::decision_state(Scenario& scenario, const Right& right,
                                                const Value& amount) const {
  const double time = right.parts[0].time;
  std::vector<Value> variables = curve_state(scenario, time, right.first_bond + 4, right.last_bond, false);
  variables.insert(variables.begin(), amount);
  return variables;
}

HoldingPath RatesHolding::write(Scenario& scenario, std::optional<int> /*first_output*/) const {
  return Writer(*this, scenario).write();
}

std::vector<script::StageSamples> RatesHolding::record_stages(
    Scenario& scenario, const Bermudan& bermudan, const std::function<int(const Value&)>& record) const {
  std::vector<script::StageSamples> stages;
  for (const Right& right : bermudan.rights) {
    const double time = right.parts[0].time;
    const Value deflator = scenario.deflator(time);
    const Value amount = undeflated(GraphRight(scenario, right).underlying(scenario, time), deflator);
    script::StateSamples samples{record(1), record(amount), record(deflator), record(0)};
    for (const Value& variable : decision_state(scenario, right, amount))
      samples.variables.push_back(record(variable));
    // With a path as its own mirror image, the method is plain Longstaff and Schwartz.
    stages.push_back({1, samples, samples});
  }
  const script::StateSamples end{.paid = record(0)};
  stages.push_back({0, end, end});
  return stages;
}

}  // namespace gridstride::finance::exposure
