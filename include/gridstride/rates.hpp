#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/model.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

enum class TradeType { swaption, swap, cap, floor, bermudan };
/// Whether the holder pays or receives the fixed rate.
enum class Side { payer, receiver };
enum class Frequency { annual, semiannual, quarterly, monthly };
enum class DayCount { act_360, act_365, act_act, thirty_360, thirty_e_360 };

/// A trade on the periods from `expiry` to `expiry + tenor`, both in years on the model's grid. If the curve
/// has an index the trade is dated (docs/reference/model.md), and they are whole months / 12 or whole days /
/// 365. One that has expired or matured by the curve's date is worth 0, with a warning.
struct Trade {
  static constexpr int max_per_book = 200'000;

  std::string id{};
  TradeType type = TradeType::swaption;
  /// Caps and floors have no side.
  Side side = Side::payer;
  double expiry = 0;
  double tenor = 0;
  /// With no strike, the trade is struck at the money, at today's forward par rate, which the Greeks then
  /// hold fixed.
  std::optional<double> strike{};
  /// The notional is negative for a short position.
  double notional = 1;

  /// The rest is for dated trades. These two take the place of `expiry` and `tenor`.
  std::optional<Date> expiry_date{};
  std::optional<Date> end_date{};
  /// By default two business days after the expiry.
  std::optional<Date> start_date{};
  /// The fixed leg and a Bermudan's exercises are annual by default, and caplets are quarterly.
  std::optional<Frequency> frequency{};
  /// The fixed leg accrues by this day count.
  DayCount day_count = DayCount::act_360;
  /// These say that `expiry` or `tenor` counts days, which tells 365D from 1Y.
  bool expiry_in_days = false;
  bool tenor_in_days = false;

  /// A trade with no `strike` is struck this far above the money.
  double strike_offset = 0;
};

struct QuoteRisk {
  std::string label;
  Estimate risk;
};

/// Derivatives of a price, each per unit of the input that it is named after.
/// The Greeks that were not asked for are empty.
struct RateGreeks {
  std::vector<Estimate> forwards;
  /// By periods left, over all of calendar time.
  std::vector<Estimate> volatility;
  /// There is one for each pillar, where the model has a `curve`. A model calibrated on that curve is
  /// refitted.
  std::vector<QuoteRisk> curve_quotes;
  /// There is one for each swaption that the model was calibrated to.
  std::vector<QuoteRisk> vol_quotes;
  /// The sum of `curve_quotes`, or where there are none of `forwards`.
  std::optional<Estimate> parallel_delta;
  /// The sum of `vol_quotes`, or where there are none of `volatility`.
  std::optional<Estimate> parallel_vega;
};

struct TradePrice {
  std::string id;
  Estimate price;
  /// Simulation::per_trade asks for these Greeks. They add up to the book's.
  RateGreeks greeks{};
  /// A Bermudan's true value lies between `price` and this, within their errors. For a short position this is
  /// the lower of the two.
  std::optional<Estimate> upper{};
  Method method = Method::monte_carlo;
};

/// The book with all of the curve's quotes, or else all forwards, shifted.
struct LadderRung {
  double shift = 0;
  /// The change in the price is taken on common draws, so its error is far below the price's.
  Estimate change;
  Estimate parallel_delta;
  /// The slope of `parallel_delta` between the rungs on either side, or at an end from this one inward.
  Estimate gamma;
};

struct PriceResult {
  Estimate price;
  std::vector<TradePrice> trades;
  RateGreeks greeks;
  /// Simulation::ladder in ascending order, with a rung at zero.
  std::vector<LadderRung> ladder;
  /// These are the prices from part of the paths, doubling up to all of them.
  std::vector<PartialPrice> convergence;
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
