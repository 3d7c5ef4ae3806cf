#include "finance/exposure/bond_ledger.hpp"

#include <algorithm>

namespace gridstride::finance::exposure {

GraphCoupons::GraphCoupons(rates::RoutineForwards& forwards, std::span<const Coupons> coupons)
    : terms(coupons) {
  for (const Coupons& own : coupons) outputs.push_back(forwards.output_for(own.slopes));
}

rates::BondAmounts GraphCoupons::amounts(std::size_t first, std::size_t end) const {
  rates::BondAmounts found;
  auto& amounts = found.amounts;
  for (std::size_t k = first; k < end; ++k) {
    // Later coupons are on later bonds, so each amount goes in near the end.
    for (const auto& [bond, amount] : terms[k].amounts) {
      auto place = amounts.end();
      while (place != amounts.begin() && place[-1].first >= bond) --place;
      if (place == amounts.end() || place->first != bond) place = amounts.emplace(place, bond, 0);
      place->second += amount;
    }
    if (outputs[k] >= 0) found.marks.push_back({terms[k].amounts[0].first, outputs[k]});
  }
  return found;
}

BondLedger::BondLedger(rates::RoutineForwards& forwards, const Schedule& schedule, bool lists_payments,
                       bool has_exercise, HoldingPath& path)
    : forwards_(forwards),
      times_(schedule.times),
      lists_payments_(lists_payments),
      path_(path),
      entry_counts_(forwards.last_bond() + 1) {
  forwards.open_weights(has_exercise);
}

void BondLedger::enter(const GraphCoupons& coupons, const Value& multiple) {
  if (!is_open()) return;
  forwards_.add_to_weights(coupons.amounts(), multiple);
  const Value opposite = -multiple;
  for (std::size_t k = 0; k < coupons.terms.size(); ++k) {
    const Coupons& own = coupons.terms[k];
    leaving_[std::max(own.fixed, next_)].push_back({coupons.amounts(k), own.paid, multiple, opposite});
    for (const auto& [bond, amount] : own.amounts) ++entry_counts_[bond];
  }
}

void BondLedger::enter_cash(const Value& value, int paid) {
  if (is_open() && (paid > next_ || lists_payments_)) cash_[std::max(paid, next_)] += value;
}

void BondLedger::take_out(const Entry& entry) {
  forwards_.add_to_weights(entry.amounts, entry.opposite);
  for (const auto& [bond, amount] : entry.amounts.amounts) --entry_counts_[bond];
}

void BondLedger::close() {
  const double time = times_[next_];
  for (const Entry& entry : leaving_[next_]) {
    take_out(entry);
    if (entry.paid > next_ || lists_payments_)
      enter_cash(entry.multiple * forwards_.value_of(entry.amounts, time), entry.paid);
  }
  leaving_.erase(next_);
  if (next_ > 0) path_.paid[next_] = cash_[next_];
  cash_.erase(next_);

  // The weights that no entry has a part in are left out, so that a set which has paid everything is worth
  // exactly zero.
  int first = 0;
  int last = forwards_.last_bond();
  while (first <= last && entry_counts_[first] == 0) ++first;
  while (first <= last && entry_counts_[last] == 0) --last;
  Value owed = first <= last ? forwards_.value_of_weights(first, last, time) : 0;
  for (const auto& [paid, value] : cash_) owed += value;
  path_.owed[next_++] = owed;
  if (is_open()) return;
  for (const Entry& entry : leaving_[next_]) take_out(entry);
  forwards_.close_weights();
}

}  // namespace gridstride::finance::exposure
