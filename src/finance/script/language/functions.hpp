/// The functions that a script can call, and the constants that it can read.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "finance/script/language/operations.hpp"

namespace gridstride::finance::script::language {

struct Arguments {
  std::vector<Value> positional{};
  /// It is the value of Function::keyword, or None.
  Value named{};
};

struct Function {
  /// Messages show it. The name comes before the bracket.
  std::string_view usage;
  std::size_t fewest = 0;
  std::size_t most = 0;
  Value (*call)(State&, const Arguments&) = nullptr;
  /// It is the one argument that is given by name, if there is any.
  std::string_view keyword{};
  /// The function goes through its first argument at once, which may therefore be a generator.
  bool takes_generator = false;
  /// This item would not change the result. It stands for one that a generator's `if` leaves out on some
  /// paths.
  Value neutral{};
  /// The call must be a whole statement, so that evaluating an expression never changes anything.
  bool is_statement = false;

  [[nodiscard]] std::string_view name() const { return usage.substr(0, usage.find('(')); }
};

/// Returns null if there is no such function.
const Function* function_named(std::string_view name);

/// Returns math.pi or one of its likes.
std::optional<double> constant_named(std::string_view name);

}  // namespace gridstride::finance::script::language
