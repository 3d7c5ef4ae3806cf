/// Deduces what must be true on the paths where a condition holds. It may fail to, but is never wrong.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "finance/script/language/limits.hpp"
#include "finance/script/language/payoff.hpp"

namespace gridstride::finance::script::language {

/// Value numbering (Cocke, 1970): expressions that are spelt alike get one number.
class ValueNumbers {
 public:
  /// Numbers the expressions that have been added since the last call, and returns the numbers of all.
  std::span<const int> update(std::span<const Expression> expressions);

 private:
  std::vector<int> numbers_;
  std::map<std::tuple<Expression::Kind, int, int, int, double>, int> known_;
};

class Facts {
 public:
  /// Takes `condition` apart into about `effort` facts at most. Without `numbers`, only an expression's
  /// position identifies it, so no answer depends on a constant's value.
  Facts(std::span<const Expression> expressions, int condition, std::size_t effort, Progress& progress,
        std::span<const int> numbers = {});

  /// Returns the value that a truth value has wherever the condition holds, if that can be shown.
  [[nodiscard]] std::optional<bool> decide(int goal) const;

 private:
  [[nodiscard]] int identity(int expression) const {
    return numbers_.empty() ? expression : numbers_[expression];
  }
  std::optional<bool> search(int goal, int depth, std::size_t& visits) const;

  std::span<const Expression> expressions_;
  std::span<const int> numbers_;
  std::size_t effort_;
  Progress& progress_;
  /// Each is an expression's identity and its value. They are sorted.
  std::vector<std::pair<int, bool>> facts_;
};

}  // namespace gridstride::finance::script::language
