#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/curve.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// The displaced LIBOR market model under the spot measure; docs/model.md gives its equations.
/// A list of one number stands for that number throughout.
struct LiborMarketModel {
  static constexpr int max_periods = 400;
  /// As `factors`: one for each period.
  static constexpr int full_rank = -1;

  int periods = 0;
  /// The length of each period in years.
  std::vector<double> accrual{};
  /// Today's simple rate for each period. Give this or `curve`.
  std::vector<double> forwards{};
  std::optional<Curve> curve{};
  /// By the number of periods left to a forward's fixing: `periods` - 1 numbers.
  std::vector<double> volatility{};
  double displacement = 0;
  int factors = 1;
  /// Forwards i and j have the correlation exp(-correlation_decay |T_i - T_j|), cut to `factors` components.
  double correlation_decay = 0;
};

enum class TradeType { swaption, swap, cap, floor };
/// Whether the holder pays or receives the fixed rate.
enum class Side { payer, receiver };

/// A trade on the periods from `expiry` to `expiry + tenor`, both in years on the model's grid.
struct Trade {
  static constexpr int max_per_book = 200'000;

  std::string id{};
  TradeType type = TradeType::swaption;
  /// Caps and floors have no side.
  Side side = Side::payer;
  double expiry = 0;
  double tenor = 0;
  /// Empty means at the money: today's forward par rate, which the Greeks then hold fixed.
  std::optional<double> strike{};
  /// Negative for a short position.
  double notional = 1;
};

struct TradePrice {
  std::string id;
  Estimate price;
};

struct QuoteRisk {
  std::string label;
  Estimate risk;
};

/// Derivatives of the book's price, each per unit of the input that it is named after.
/// Those that were not asked for are empty.
struct RateGreeks {
  std::vector<Estimate> forwards;
  std::vector<Estimate> volatility;
  /// One for each pillar, where the model has a `curve`.
  std::vector<QuoteRisk> curve_quotes;
  /// [n][i]: by the volatility of forward i over step n, for the steps up to the book's last fixing.
  std::vector<std::vector<Estimate>> volatility_by_step;
};

struct PriceResult {
  Estimate price;
  std::vector<TradePrice> trades;
  RateGreeks greeks;
  Run run;
  /// Input that is legal but probably not what was meant.
  std::vector<std::string> warnings;
};

/// Prices a book by Monte Carlo, with Greeks by adjoint.
///
/// For one kind of GPU or one CPU instruction set, the bits of the result depend on the arguments alone:
/// not on threads or launch shape, and prices not on `greeks`. Every back end uses the same draws.
/// Throws InputError or RunError; every number returned is finite.
PriceResult price(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                  const Simulation& simulation = {});

}  // namespace gridstride
