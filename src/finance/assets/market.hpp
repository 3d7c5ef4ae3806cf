/// Checks an equity market, and gives its discount factors and forwards.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gridstride/equity_market.hpp"

namespace gridstride::finance::assets {

/// Throws InputError, naming the asset and the key, if anything is out of range.
void check(const EquityMarket& market);
/// Checks only the rate, and this asset's spot and dividends.
void check_carry(const EquityMarket& market, const Asset& asset);

/// Returns the whole matrix, row by row.
std::vector<double> correlation_matrix(const EquityMarket& market);

/// Returns the market of one asset without a name.
EquityMarket market_of(const EquityModel& model);

/// Returns the positions in the market of an option's assets. Throws InputError if one is not there.
std::vector<int> assets_of(const EquityMarket& market, const Option& option);

double log_discount(const EquityMarket& market, double time);

/// Returns a date if the market has one and the time is whole days, and otherwise a tenor such as "91D".
std::string expiry_label(const EquityMarket& market, double time);
/// Returns the label of an option quote: its asset's name, its expiry and its strike.
std::string quote_label(const EquityMarket& market, const Asset& asset, double expiry, double strike);

/// An asset's price is growth(t) (pure_spot() X(t) + escrow(t)), where X starts at 1.
///
/// An asset that is fitted to options, or has a local volatility, keeps its cash dividends in escrow
/// (Buehler, 2010). X is then a martingale that follows the asset's dynamics, and the price drops as the
/// escrow does. Any other asset has no escrow: its volatility is that of its whole price, and X itself drops
/// at each dividend, by drop() / pure_spot(), though never below zero.
///
/// This keeps references to its arguments.
class Carry {
 public:
  Carry(const EquityMarket& market, const Asset& asset);
  Carry(const EquityMarket& market, const Asset& asset, bool escrowed);

  [[nodiscard]] bool escrowed() const { return escrowed_; }
  /// This is the integral of the rate less the dividend yield.
  [[nodiscard]] double log_growth(double time) const;
  [[nodiscard]] double pure_spot() const { return asset_.spot - escrow(0); }
  /// Returns the sum of drop() over the dividends after `time`, or zero if the asset has no escrow.
  [[nodiscard]] double escrow(double time) const { return escrowed_ ? drops_after(time) : 0; }
  /// Returns the dividend over the growth until its time.
  [[nodiscard]] double drop(const CashDividend& dividend) const;
  [[nodiscard]] double forward(double time) const;

 private:
  [[nodiscard]] double drops_after(double time) const;

  const EquityMarket& market_;
  const Asset& asset_;
  bool escrowed_;
  /// Entry k is the sum of drop() over the dividends from number k on.
  std::vector<double> drops_from_;
};

}  // namespace gridstride::finance::assets
