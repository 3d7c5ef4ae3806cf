/// What a part of a script evaluates to while the script is unrolled.
#pragma once

#include <cstdint>

namespace gridstride::finance::script::language {

struct Value {
  /// An `expression` is a number or a truth value that differs between paths. The rest are the same on all.
  enum class Kind : std::uint8_t { none, number, truth, expression, string, sequence };

  Kind kind = Kind::none;
  /// It is an expression's position in the Builder, or a string's or a sequence's in the Memory.
  int index = -1;
  /// It is a constant's value, and is never NaN.
  double number = 0;

  static constexpr Value of(double number) { return {Kind::number, -1, number}; }
  static constexpr Value of_truth(bool truth) { return {Kind::truth, -1, truth ? 1.0 : 0.0}; }
  static constexpr Value of_expression(int index) { return {Kind::expression, index}; }

  [[nodiscard]] bool varies() const { return kind == Kind::expression; }
  [[nodiscard]] bool is_constant() const { return kind == Kind::number || kind == Kind::truth; }
  [[nodiscard]] bool is_numeric() const { return varies() || is_constant(); }

  bool operator==(const Value&) const = default;
};

constexpr Value always = Value::of_truth(true);
constexpr Value never = Value::of_truth(false);

}  // namespace gridstride::finance::script::language
