/// The formulas of Bachelier and Black, per unit of annuity.
///
/// Each gives a time value, which is the price of whichever of the call and the put is out of the money. That
/// keeps its precision at any strike. A `moneyness` is the strike less the forward rate, and a `deviation` is
/// a volatility times the root of the time to expiry.
#pragma once

#include <span>

#include "finance/marks/tape.hpp"

namespace gridstride::finance {

/// The time value's slope by the moneyness jumps at 0, and all formulas take the call's there.
inline bool is_call_side(const Active& moneyness) {
  return moneyness.value >= 0;
}

/// Returns what must be added to a time value for the price of a call (`direction` 1) or a put (-1).
inline Active intrinsic_value(const Active& moneyness, double direction) {
  return is_call_side(moneyness) == (direction > 0) ? Active(0) : -direction * moneyness;
}

/// Returns the chance that a standard normal number is above `z`.
Active normal_tail(const Active& z);

Active bachelier(const Active& moneyness, const Active& deviation);
/// The rate plus a displacement is lognormal, and is `level` today. The deviation is that of its log.
Active displaced_black(const Active& moneyness, const Active& level, const Active& deviation);

/// One of several options that share a normal volatility, as the caplets of a quoted cap do.
struct Optionlet {
  Active annuity;
  Active moneyness;
  Active time;
};
Active time_value(std::span<const Optionlet> options, const Active& volatility);
/// Returns the normal volatility at which the options have a time value, or 0 if that is not positive.
Active implied_volatility(std::span<const Optionlet> options, const Active& value);
Active implied_deviation(const Active& moneyness, const Active& value);

}  // namespace gridstride::finance
