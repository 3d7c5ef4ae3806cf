#include "finance/exposure/rates_holding.hpp"

#include <algorithm>
#include <bit>

#include "finance/exposure/bond_ledger.hpp"

namespace gridstride::finance::exposure {
/// Takes a path through the holding's decisions and its schedule's times, in order.
class RatesHolding::Writer {
 public:
  Writer(const RatesHolding& holding, Scenario& scenario)
      : holding_(holding),
        payments_(holding.payments_),
        scenario_(scenario),
        graph_(scenario.draft.graph),
        forwards_(forwards_of(scenario)),
        path_(holding.schedule_),
        ledger_(forwards_, holding.schedule_, holding.suspends_,
                !payments_.bermudans.empty() || std::ranges::any_of(payments_.europeans, &Right::delivers),
                path_) {
    if (!payments_.europeans.empty()) add_strand(payments_.europeans, nullptr);
    for (const Bermudan& bermudan : payments_.bermudans) add_strand(bermudan.rights, &bermudan);
  }

  HoldingPath write() && {
    ledger_.enter({forwards_, payments_.certain}, 1);
    for (const double time : holding_.schedule_.times) {
      for (Strand& strand : strands_) {
        decide_until(strand, time);
        if (strand.next < strand.decisions.size()) add_outlook(strand, time);
      }
      ledger_.close();
    }
    for (Strand& strand : strands_) {
      decide_until(strand, HUGE_VAL);
      strand.prospect.end = strand.decisions.back().part.time;
      path_.value += strand.prospect.total;
      for (std::size_t k = 0; k < strand.exercises.hindsights.size(); ++k) {
        Value& margin = strand.exercises.hindsights[k].margin;
        margin =
            undeflated(margin - strand.underlying_taken, scenario_.deflator(strand.exercises.jumps[k].time));
      }
      path_.prospects.push_back(std::move(strand.prospect));
      path_.jump_groups.push_back(std::move(strand.exercises));
    }
    return std::move(path_);
  }

 private:
  struct Decision {
    Right::Part part;
    /// If it is a caplet or is as short, these are its first bond and when it is paid. Decisions with the
    /// same are made together.
    std::optional<std::pair<int, int>> kind;
    std::size_t right;
    /// This is the last point of the grid that this decision or any later one needs.
    int last_bond;
  };
  /// It is a Bermudan, or all the European options.
  struct Strand {
    std::span<const Right> rights;
    const Bermudan* bermudan;
    std::vector<GraphCoupons> coupons{};
    std::vector<Decision> decisions{};
    std::size_t next = 0;
    Value is_alive = 1;
    /// This is what a Bermudan has got, for each unit of its notional.
    Value underlying_taken = 0;
    Prospect prospect{};
    JumpGroup exercises{.keeps_price = true, .jumps = {}};
  };

  void add_strand(std::span<const Right> rights, const Bermudan* bermudan) {
    Strand& strand = strands_.emplace_back(Strand{rights, bermudan});
    std::vector<Decision>& decisions = strand.decisions;
    for (std::size_t k = 0; k < rights.size(); ++k) {
      const Right& right = rights[k];
      strand.coupons.emplace_back(forwards_, right.coupons);
      const bool is_short = bermudan == nullptr && !right.delivers && right.coupons.size() == 1 &&
                            right.notional_slopes.empty() &&
                            right.last_bond - right.first_bond < script::option_bonds;
      for (const Right::Part& part : right.parts)
        decisions.push_back({part,
                             is_short ? std::optional(std::pair(right.first_bond, right.paid)) : std::nullopt,
                             k, right.last_bond});
    }
    std::ranges::stable_sort(decisions, {},
                             [](const Decision& each) { return std::pair(each.part.time, each.kind); });
    for (std::size_t k = decisions.size(); k-- > 1;)
      decisions[k - 1].last_bond = std::max(decisions[k - 1].last_bond, decisions[k].last_bond);
  }

  void decide_until(Strand& strand, double time) {
    while (strand.next < strand.decisions.size() &&
           strand.decisions[strand.next].part.time <= time + instant) {
      if (const auto& kind = strand.decisions[strand.next].kind) {
        pay_caplets(strand, *kind);
      } else {
        decide(strand, strand.decisions[strand.next++]);
      }
      graph_.cut();
    }
  }

  void pay_caplets(Strand& strand, std::pair<int, int> kind) {
    const auto [first_bond, paid] = kind;
    const double time = strand.decisions[strand.next].part.time;
    std::vector<rates::BondOption> options;
    for (; strand.next < strand.decisions.size(); ++strand.next) {
      const Decision& decision = strand.decisions[strand.next];
      if (decision.part.time != time || decision.kind != kind) break;
      const Right& right = strand.rights[decision.right];
      options.push_back(
          {{}, decision.part.share * right.notional, strand.coupons[decision.right].outputs[0]});
      for (const auto& [bond, amount] : right.coupons[0].amounts)
        options.back().amounts.at(bond - first_bond) = amount;
    }
    const Value payoff = forwards_.value_of(options, first_bond, time);
    strand.prospect.total += payoff;
    ledger_.enter_cash(payoff, paid);
  }

  void decide(Strand& strand, const Decision& decision) {
    const auto [time, share] = decision.part;
    const Right& right = strand.rights[decision.right];
    const Value underlying = forwards_.value_of(strand.coupons[decision.right].amounts(), time);
    const Value margin =
        strand.bermudan == nullptr ? underlying : margin_of(strand, decision.right, underlying);
    const Value is_better = greater(margin, 0);
    if (time > 0 && (strand.bermudan != nullptr || right.delivers)) {
      // Each European is a group of its own, since the nearness of others says nothing of how its exposure
      // jumps.
      JumpGroup& group =
          strand.bermudan == nullptr ? path_.jump_groups.emplace_back(JumpGroup{true, {}}) : strand.exercises;
      group.jumps.push_back({margin, is_better, time, script::Jump::Side::across});
    }
    const Value is_taken = strand.is_alive * is_better;
    if (strand.bermudan != nullptr) {
      strand.is_alive = strand.is_alive - is_taken;
      strand.underlying_taken = fma(is_taken, underlying, strand.underlying_taken);
      // The margin is completed once the path has ended.
      if (time > 0) strand.exercises.hindsights.push_back({strand.is_alive, underlying});
    }
    Value notional = graph_.constant(share * right.notional);
    if (const int output = forwards_.output_for(right.notional_slopes); output >= 0)
      notional = tie(notional, graph_.input(output), notional);
    const Value taken = notional * is_taken;
    strand.prospect.total = fma(taken, underlying, strand.prospect.total);
    if (!right.unstretched.empty()) {
      ledger_.enter({forwards_, right.unstretched}, taken);
    } else if (right.delivers) {
      ledger_.enter(strand.coupons[decision.right], taken);
    } else {
      ledger_.enter_cash(taken * underlying, right.paid);
    }
  }

  Value margin_of(const Strand& strand, std::size_t k, const Value& underlying) {
    const std::vector<Value> variables = holding_.decision_state(scenario_, strand.rights[k], underlying);
    return variables[0] - maximum(strand.bermudan->continuations.at(k).at(graph_, variables), 0);
  }

  void add_outlook(Strand& strand, double time) {
    Outlook& outlook = strand.prospect.outlooks.emplace_back(Outlook{strand.is_alive, strand.prospect.total});
    if (time == 0) return;
    const Decision& next = strand.decisions[strand.next];
    const bool is_one_swap = strand.bermudan != nullptr || strand.rights.size() == 1;
    outlook.variables =
        holding_.curve_state(scenario_, time, is_one_swap ? strand.rights[next.right].first_bond : 0,
                             next.last_bond, /*has_short_rate=*/!is_one_swap && holding_.is_one_of_many_);
    if (holding_.is_one_of_many_) return;
    const Value underlying = forwards_.value_of(strand.coupons[next.right].amounts(), time);
    outlook.variables.insert(outlook.variables.begin(), undeflated(underlying, scenario_.deflator(time)));
  }

  const RatesHolding& holding_;
  const RatesPayments& payments_;
  Scenario& scenario_;
  script::Graph& graph_;
  rates::RoutineForwards& forwards_;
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
  rates::RoutineForwards& forwards = forwards_of(scenario);
  const Value bank_account = undeflated(1, scenario.deflator(time));
  Scenario::Curve& curve =
      entry->second = {std::vector<Value>(forwards.last_bond() + 1, 1), forwards.log_volatility()};
  for (int point = first_from(model_.times, time + (2 * instant)); point <= forwards.last_bond(); ++point)
    curve.bonds[point] = forwards.deflated_bond(point) * bank_account;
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
                                                const Value& underlying) const {
  const double time = right.parts[0].time;
  std::vector<Value> variables = curve_state(scenario, time, right.first_bond + 4, right.last_bond, false);
  scenario.draft.graph.cut();
  variables.insert(variables.begin(), undeflated(underlying, scenario.deflator(time)));
  return variables;
}

double RatesHolding::certain_value() const {
  const std::vector<double> discounts = rates::grid_discounts(model_);
  double value = 0;
  for (const Coupons& coupons : payments_.certain) {
    for (const auto& [bond, amount] : coupons.amounts)
      value += coupons.paid > 0 ? amount * discounts[bond] : 0;
  }
  return value;
}

double RatesHolding::share_by_rule() const {
  // An option's vega goes as its notional, the length of its swap and the root of its expiry.
  // A swap that lies between points of the grid reaches over one period more than its length.
  const auto size = [](const Right& right) {
    return std::abs(right.notional) * (right.last_bond - right.first_bond - 0.9) *
           std::sqrt(right.parts[0].time);
  };
  double by_rule = 0;
  for (const Bermudan& bermudan : payments_.bermudans)
    by_rule += size(std::ranges::max(bermudan.rights, {}, size));
  double all = by_rule;
  for (const Right& right : payments_.europeans) all += size(right);
  return by_rule > 0 ? by_rule / all : 0;
}

HoldingPath RatesHolding::write(Scenario& scenario, std::optional<int> /*first_output*/) const {
  return Writer(*this, scenario).write();
}

}  // namespace gridstride::finance::exposure
