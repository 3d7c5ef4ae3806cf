/// Options as the general engine sees them: checked, on assets of the market, and with the past folded in.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "finance/assets/grid/early_exercise.hpp"
#include "finance/assets/kernel/program.hpp"
#include "finance/script/contract.hpp"

namespace gridstride::finance::assets {

struct WeightedAsset {
  /// Its position in the market.
  int asset;
  double weight;
};

/// The members that TradeRow also has mean the same.
struct Contract {  // NOLINT(misc-no-recursion): a correction has none of its own
  Product product = Product::european;
  std::vector<WeightedAsset> legs{};
  Combine combine = Combine::sum;
  bool performance = false;
  bool positive = true;
  bool geometric = false;
  bool knocks_in = false;
  /// Whether it is valued by finite differences, and so takes no paths.
  bool on_grid = false;
  double notional = 1;
  double start = 0;
  double expiry = 0;
  /// The times of its averaging, its barrier or its exercise. An American on a grid has none.
  std::vector<double> dates{};
  double sign = 1;
  double strike = 0;
  double past = 0;
  double share = 0;
  double barrier = 0;
  double side = 1;
  double rebate = 0;

  /// The underlying today, and the same without the signs of its weights.
  double level = 0;
  double gross = 0;
  /// The underlying's typical volatility over the option's life, as a share of `gross`.
  double volatility = 0;

  /// A simulated American is extrapolated from two Bermudans. This has the one with fewer dates, if there is
  /// one, and the two notionals add up to the trade's.
  std::vector<Contract> correction{};

  /// prepare_exercise() sets one of these if there is early exercise: a value, or coefficients for each
  /// stage.
  std::shared_ptr<const GridValue> known{};
  std::shared_ptr<const std::vector<Coefficients<double>>> rule{};

  finance::script::Contract script{};
};

/// The market must have been checked. `places` is empty, or has each option's file and line for messages.
std::vector<Contract> make_contracts(const EquityMarket& market, std::span<const Option> book,
                                     std::span<const std::string> places, const Simulation& simulation);

/// Returns the terms of a contract on one asset, for each unit of its weight.
EarlyOption early_option(const Contract& contract);

/// Whether the payoff peaks where two assets cross, as a call on the worst does, or a put on the best.
inline bool has_ridge(const Contract& contract) {
  return contract.combine == (contract.sign > 0 ? Combine::worst : Combine::best);
}

/// Whether the logarithm of the underlying is a Brownian motion between its dividends.
bool has_exact_bridge(const EquityMarket& market, const Contract& contract);

/// Returns the times of a contract's stages, of which the first is its start.
std::vector<double> stage_times(const Contract& contract);

/// A cash dividend is paid this long after the last moment at which the price includes it: half a minute.
inline constexpr double dividend_gap = 1e-6;

}  // namespace gridstride::finance::assets
