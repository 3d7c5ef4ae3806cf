/// One European option on a forward, by the formula of Black (1976) or of Bachelier, and its inverse.
#pragma once

#include <optional>

namespace gridstride::finance::assets {

struct ForwardOption {
  bool is_call;
  /// The forward is normal under Bachelier's formula, and lognormal under Black's.
  bool is_normal;
  double forward;
  double strike;
  double expiry;
  /// The value today of 1 that the option pays: a discount factor, or a swap's annuity.
  double discount;
};

/// Both functions throw InputError for terms that are out of range.
double formula_price(const ForwardOption& option, double volatility);
/// Returns nothing if no volatility gives the price, and 0 for the intrinsic value.
std::optional<double> formula_volatility(const ForwardOption& option, double price);
/// Throws the InputError that says why no volatility gives the price.
[[noreturn]] void refuse_price(const ForwardOption& option, double price);

}  // namespace gridstride::finance::assets
