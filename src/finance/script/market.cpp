#include "finance/script/market.hpp"

#include <algorithm>
#include <cmath>

namespace gridstride::finance::script {
namespace {

template <class Map, class Read>
const Map::mapped_type& read_once(Map& known, const typename Map::key_type& key, const Read& read) {
  const auto [entry, is_new] = known.try_emplace(key);
  if (is_new) entry->second = read();
  return entry->second;
}

}  // namespace

Value DrawStream::next() {
  const int index = taken_++;
  if (stored_) return graph_.add(Op::draw, 0, 0, index);
  if (index % 4 == 0) {
    graph_.cut();
    const Value words = graph_.add(Op::philox, 0, 0, index / 4);
    for (int k = 0; k < 4; ++k) block_[k] = graph_.add(Op::normal, words, 0, k);
    graph_.cut();
  }
  return block_[index % 4];
}

Value spare_uniform(Graph& graph) {
  const Value words = graph.add(Op::philox, 0, 0, DrawStream::first_spare_block);
  const Value uniform = calculate(Op::normal_cdf, graph.add(Op::normal, words, 0, 0));
  graph.cut();
  return uniform;
}

void MarketReader::read_ahead(std::span<const Contract> trades, const std::function<void(double)>& at_event) {
  std::vector<std::pair<const Terms*, const Event*>> events;
  for (const Contract& trade : trades) {
    for (const Event& event : trade.terms->events) events.emplace_back(trade.terms.get(), &event);
  }
  std::ranges::stable_sort(events, {}, [](const auto& each) { return each.second->time; });
  double last = -1;
  for (const auto& [terms, event] : events) {
    reach(event->time);
    if (at_event && std::exchange(last, event->time) != event->time) at_event(event->time);
    const Payoff& payoff = terms->payoff;
    for (const int index : event->expressions) {
      const Expression& expression = payoff.expressions[index];
      if (expression.kind == Expression::Kind::observation) observe(payoff.observables[expression.a]);
      graph_.cut();
    }
    for (const int index : event->actions) {
      deflator(event->time, payoff.actions[index].time);
      graph_.cut();
      if (payoff.actions[index].kind != Action::Kind::pay) state(event->time, *terms);
      graph_.cut();
    }
  }
}

void MarketReader::reach(double time) {
  if (time > reached_) model_.advance_to(reached_ = time);
  graph_.cut();
}

Value MarketReader::observe(const Observable& observable) {
  return read_once(observed_, observable, [&] { return model_.observe(observable); });
}

Value MarketReader::deflator(double now, double paid) {
  return read_once(deflators_, {now, paid}, [&] { return model_.deflator(paid); });
}

const std::vector<Value>& MarketReader::state(double now, const Terms& terms) {
  return read_once(states_, {now, terms.horizon, terms.assets}, [&] { return model_.state(terms); });
}

Date date_after(Date today, double years) {
  return std::chrono::sys_days(today) + std::chrono::days(std::llround(365 * years));
}

}  // namespace gridstride::finance::script
