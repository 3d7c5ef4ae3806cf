#include "finance/script/language/facts.hpp"

#include <algorithm>

namespace gridstride::finance::script::language {

std::span<const int> ValueNumbers::update(std::span<const Expression> expressions) {
  const auto number = [&](int operand) { return operand < 0 ? -1 : numbers_[operand]; };
  for (const Expression& e : expressions.subspan(numbers_.size())) {
    const int a = e.kind == Expression::Kind::observation ? e.a : number(e.a);
    const auto entry = known_.try_emplace({e.kind, a, number(e.b), number(e.c), e.constant},
                                          static_cast<int>(known_.size()));
    numbers_.push_back(entry.first->second);
  }
  return numbers_;
}

Facts::Facts(std::span<const Expression> expressions, int condition, std::size_t effort, Progress& progress,
             std::span<const int> numbers)
    : expressions_(expressions), numbers_(numbers), effort_(effort), progress_(progress) {
  facts_.reserve(32);
  facts_.emplace_back(condition, true);
  for (std::size_t i = 0; i < facts_.size() && facts_.size() < effort; ++i) {
    const auto [fact, value] = facts_[i];
    const Expression& e = expressions[fact];
    if (e.kind == Expression::Kind::negation) facts_.emplace_back(e.a, !value);
    if (e.kind == (value ? Expression::Kind::both : Expression::Kind::either)) {
      facts_.emplace_back(e.a, value);
      facts_.emplace_back(e.b, value);
    }
  }
  progress.spend(facts_.size());
  for (auto& fact : facts_) fact.first = identity(fact.first);
  std::ranges::sort(facts_);
}

std::optional<bool> Facts::decide(int goal) const {
  std::size_t visits = 0;
  const auto answer = search(goal, 0, visits);
  progress_.spend(visits);
  return answer;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded.
std::optional<bool> Facts::search(int goal, int depth, std::size_t& visits) const {
  const auto fact = std::ranges::lower_bound(facts_, std::pair(identity(goal), false));
  if (fact != facts_.end() && fact->first == identity(goal)) return fact->second;
  if (depth == max_depth || visits == effort_) return {};
  ++visits;
  const Expression& e = expressions_[goal];
  if (e.kind == Expression::Kind::negation) {
    const auto operand = search(e.a, depth + 1, visits);
    return operand ? std::optional(!*operand) : std::nullopt;
  }
  if (e.kind != Expression::Kind::both && e.kind != Expression::Kind::either) return {};
  // The later operand goes first, since the earlier one may hold the whole history of a flag.
  const bool decisive = e.kind == Expression::Kind::either;
  const auto later = search(std::max(e.a, e.b), depth + 1, visits);
  if (later == decisive) return later;
  const auto earlier = search(std::min(e.a, e.b), depth + 1, visits);
  return earlier == decisive || earlier == later ? earlier : std::nullopt;
}

}  // namespace gridstride::finance::script::language
