/// A script with its loops unrolled and its constants folded: a graph of what differs between paths.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/script.hpp"

namespace gridstride::finance::script {

/// Something that a script reads from the market, as it is seen at `time`. Times are in years from today.
struct Observable {
  enum class Kind : std::uint8_t { spot, bond, rate, swap_rate };

  Kind kind = Kind::spot;
  double time = 0;
  /// A spot's asset is a position in Setting::assets.
  int asset = 0;
  /// A rate runs from `start` to `end`. A bond and a swap start at `time`, and mature at `end`.
  double start = 0;
  double end = 0;

  auto operator<=>(const Observable&) const = default;
};

/// One operation. Its operands are earlier expressions, and one that it does not have is -1.
///
/// A truth value is the number 0 or 1. The operands of `both`, `either` and `negation`, and the first of
/// `select`, are always truth values and never constants.
struct Expression {
  enum class Kind : std::uint8_t {
    constant,
    observation,
    add,
    subtract,
    multiply,
    divide,
    /// Its exponent is not a small whole constant, for those become products.
    power,
    minimum,
    maximum,
    absolute,
    exp,
    log,
    sqrt,
    /// These three compare a with b.
    greater,
    at_least,
    equal,
    /// As in Python, b matters only where a leaves the result open.
    both,
    either,
    negation,
    /// It is b where a is true, and c elsewhere. A choice between truth values is made of the three above.
    select
  };

  Kind kind = Kind::constant;
  /// An observation's `a` is a position in Payoff::observables.
  int a = -1;
  int b = -1;
  int c = -1;
  double constant = 0;
  /// The latest time that it observes, when it becomes known. It is 0 for a constant.
  double time = 0;
  int line = 0;
};

/// A call of pay(), exercise() or cancel(). None is in the past, and none reads anything after its time.
struct Action {
  enum class Kind : std::uint8_t { pay, exercise, cancel };

  Kind kind = Kind::pay;
  double time = 0;
  int amount = -1;
  /// The truth value that says whether a path makes the call, or -1 if every path does.
  int condition = -1;
  /// These are the regression variables, if the script names any. None is a constant.
  std::vector<int> regressors{};
  int line = 0;
};

/// Scripts that differ only in their numbers give payoffs that differ only in their constants and times. So
/// constants are never merged, and no operation is dropped for a constant's value, as in 1 * x. Equal
/// observations are one expression, and every expression is needed by some action.
struct Payoff {
  std::string file;
  /// None is in the past. Times within a billionth of a year of each other have been made equal.
  std::vector<Observable> observables;
  std::vector<Expression> expressions;
  /// They are in order of time. At one time the payments come first, and the rest keep the script's order.
  std::vector<Action> actions;
  /// Each starts with its file, and its line if it has one.
  std::vector<std::string> warnings;
};

/// What a script is read against.
struct Setting {
  /// Without it, a script can have no dates.
  std::optional<Date> today{};
  /// The rates model has no assets. The only asset of a market may have an empty name.
  std::vector<std::string> assets{};
  /// Returns a past value that the script's own fixings lack, or nothing if the market lacks it too.
  std::function<std::optional<double>(const Observable&)> past{};
  /// Throws InputError, without a place, if the model cannot give an observable that is not in the past.
  std::function<void(const Observable&)> check{};
  /// Nothing may be paid after this time.
  double horizon = 200;
};

/// Parses and unrolls a script. Throws InputError, with the script's file and line.
Payoff unroll(const Script& script, const Setting& setting);

}  // namespace gridstride::finance::script
