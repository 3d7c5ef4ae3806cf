#include "finance/exposure/bond_ledger.hpp"

namespace gridstride::finance::exposure {
namespace {

/// A long sum is cut into blocks of the graph with this many terms each.
constexpr int terms_in_block = 8;

}  // namespace

GraphCoupons::GraphCoupons(Scenario& scenario, const Coupons& coupons) : terms(&coupons) {
  script::Graph& graph = scenario.draft.graph;
  graph.cut();
  const Value residual = curve_model(scenario).curve_input(coupons.slopes);
  for (const auto& [bond, amount] : coupons.amounts) amounts.push_back(graph.constant(amount));
  amounts[0] = tie(amounts[0], residual, 1);
}

Value GraphCoupons::added_to(Value sum, std::span<const Value> deflated_bonds) const {
  for (std::size_t k = 0; k < amounts.size(); ++k) {
    if (k > 0 && k % terms_in_block == 0) amounts[k].graph->cut();
    sum = fma(amounts[k], deflated_bonds[terms->amounts[k].first], sum);
  }
  return sum;
}

GraphRight::GraphRight(Scenario& scenario, const Right& right) : terms(right) {
  for (const Coupons& own : right.coupons) coupons.emplace_back(scenario, own);
  by_log_notional = curve_model(scenario).curve_input(right.notional_slopes);
}

Value GraphRight::underlying(Scenario& scenario, double time) const {
  const std::vector<Value>& bonds = scenario.curves.at(time).deflated_bonds;
  Value sum = 0;
  for (const GraphCoupons& own : coupons) {
    if (!sum.is(0)) scenario.draft.graph.cut();
    sum = own.added_to(sum, bonds);
  }
  if (coupons.size() > 1) scenario.draft.graph.cut();
  return sum;
}

Value GraphRight::notional(script::Graph& graph, double share) const {
  const Value plain = graph.constant(share * terms.notional);
  return tie(plain, by_log_notional, plain);
}

BondLedger::BondLedger(Scenario& scenario, const Schedule& schedule, bool lists_payments, HoldingPath& path)
    : scenario_(scenario), schedule_(schedule), lists_payments_(lists_payments), path_(path) {}

void BondLedger::add_to_weights(const Entry& entry, int sign) {
  const GraphCoupons& coupons = entry.coupons;
  Value multiple;
  for (std::size_t k = 0; k < coupons.amounts.size(); ++k) {
    if (k % terms_in_block == 0) scenario_.draft.graph.cut();
    if (k == 0) multiple = sign > 0 ? entry.multiple : -entry.multiple;
    const auto place = weights_.try_emplace(coupons.terms->amounts[k].first).first;
    Weight& weight = place->second;
    weight.entries += sign;
    // A weight that nothing has a part in is exactly zero, and not what rounding leaves.
    if (weight.entries == 0) {
      weights_.erase(place);
    } else {
      weight.value = fma(multiple, coupons.amounts[k], weight.value);
    }
  }
  scenario_.draft.graph.cut();
}

void BondLedger::enter(GraphCoupons coupons, const Value& multiple) {
  if (!is_open()) return;
  std::vector<Entry>& entries = leaving_[std::max(coupons.terms->fixed, next_)];
  entries.push_back({std::move(coupons), multiple});
  add_to_weights(entries.back(), 1);
}

void BondLedger::enter_cash(const Value& value, int paid) {
  if (is_open() && (paid > next_ || lists_payments_)) cash_[std::max(paid, next_)] += value;
}

void BondLedger::close() {
  script::Graph& graph = scenario_.draft.graph;
  const std::vector<Value>& bonds = scenario_.curves.at(schedule_.times[next_]).deflated_bonds;
  for (const Entry& entry : leaving_[next_]) {
    add_to_weights(entry, -1);
    const int paid = entry.coupons.terms->paid;
    if (paid > next_ || lists_payments_) enter_cash(entry.multiple * entry.coupons.added_to(0, bonds), paid);
  }
  leaving_.erase(next_);
  if (next_ > 0) path_.paid[next_] = cash_[next_];
  cash_.erase(next_);

  Value owed = 0;
  int terms = 0;
  for (const auto& [bond, weight] : weights_) {
    if (terms++ % terms_in_block == 0) graph.cut();
    owed = fma(weight.value, bonds[bond], owed);
  }
  for (const auto& [paid, value] : cash_) {
    graph.cut();
    owed += value;
  }
  graph.cut();
  path_.owed[next_++] = owed;
}

}  // namespace gridstride::finance::exposure
