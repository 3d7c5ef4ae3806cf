/// The collateral that a path holds. Training runs this on numbers, and the simulation on the values of a
/// graph.
#pragma once

#include <algorithm>

#include "finance/script/graph/graph.hpp"
#include "gridstride/exposure.hpp"

namespace gridstride::finance::exposure {

/// The amounts of a collateral agreement, which `make` turns into Numbers.
template <class Number>
struct MarginTerms {
  template <class Make>
  MarginTerms(const Collateral& terms, const Make& make)
      : highest(make(std::min(terms.threshold, unlimited))),
        lowest(make(-std::min(terms.own_threshold.value_or(terms.threshold), unlimited))),
        minimum_transfer(make(std::min(terms.minimum_transfer, unlimited))),
        independent_amount(make(terms.independent_amount)),
        has_minimum(terms.minimum_transfer > 0) {}

  /// This stands for infinity in f32.
  static constexpr double unlimited = 1e35;

  /// A value between these two calls for no collateral.
  Number highest;
  Number lowest;
  Number minimum_transfer;
  Number independent_amount;
  bool has_minimum;
};

inline float is_positive(float value) {
  return value > 0 ? 1 : 0;
}
inline script::Value is_positive(const script::Value& value) {
  return greater(value, 0);
}

/// Its amounts are not deflated.
template <class Number>
struct MarginAccount {
  /// Makes a margin call, when the set has this value.
  void call(const Number& value, const MarginTerms<Number>& terms) {
    const auto if_greater = [](const Number& a, const Number& b, const Number& then,
                               const Number& otherwise) {
      return Lanes<Number>::if_greater(a, b, then, otherwise);
    };
    const Number target = if_greater(value, terms.highest, value - terms.highest,
                                     if_greater(terms.lowest, value, value - terms.lowest, 0));
    const Number target_slope = if_greater(value, terms.highest, 1, if_greater(terms.lowest, value, 1, 0));
    if (!terms.has_minimum) {
      balance = target;
      slope = target_slope;
      return;
    }
    const Number gap = target - balance;
    excess = if_greater(gap, 0, gap, -gap) - terms.minimum_transfer;
    is_transferred = is_positive(excess);
    balance = if_greater(is_transferred, 0, target, balance);
    slope = if_greater(is_transferred, 0, target_slope, slope);
    if constexpr (std::is_same_v<Number, script::Value>) {
      // This does nothing but where a Greek turns the call over, to find the size of its jump. The same gap
      // may come up at later calls, so the balance is then put as far on the other side of the minimum.
      const Number is_turned = absolute(is_transferred - greater(excess, 0));
      const Number distance = absolute(script::frozen(excess));
      const Number mirror =
          if_greater(terms.minimum_transfer, 2 * distance, if_greater(gap, 0, 2, -2) * distance, 0);
      balance = fma(is_turned, mirror, balance);
    }
  }

  /// This is the variation margin, without the independent amount.
  Number balance = 0;
  /// This is the derivative of the balance by the value at the call that set it, and so is 0 or 1.
  Number slope = 0;
  /// With a minimum transfer, these are by how much the last call passed it, and whether it did.
  Number excess = 0;
  Number is_transferred = 0;
};

}  // namespace gridstride::finance::exposure
