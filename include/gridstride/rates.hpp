#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gridstride/context.hpp"
#include "gridstride/model.hpp"
#include "gridstride/script.hpp"
#include "gridstride/simulation.hpp"

namespace gridstride {

/// A `straddle` is a payer and a receiver swaption, and a `collar` a cap less a floor. A `cancellable` is a
/// swap that one side may end early. Those three and the `fra` must be dated.
enum class TradeType { swaption, swap, cap, floor, bermudan, straddle, collar, fra, cancellable, script };
/// Whether the holder pays or receives the fixed rate.
enum class Side { payer, receiver };
enum class Frequency { annual, semiannual, quarterly, monthly };
/// `of_index` is the one that the index's quoted swaps have.
enum class DayCount { act_360, act_365, act_act, thirty_360, thirty_e_360, of_index };
/// Where the odd days go, if a swap is not a whole number of periods.
enum class Stub { short_front, long_front, short_back, long_back };
/// A swaption settled in `cash` pays its swap's value, and so is worth as much as a `physical` one. With
/// `par_yield` the annuity of that payment is discounted at the swap rate itself.
enum class Settlement { physical, cash, par_yield };

/// One leg of a dated trade, with every date given. A list of one number stands for that number throughout.
struct Leg {
  /// Whether the holder pays it.
  bool paid = false;
  /// A fixed leg has no index.
  std::optional<Index> index{};
  /// The bounds of its periods, and the day on which each period is paid.
  std::vector<Date> dates{};
  std::vector<Date> payments{};
  std::vector<double> notionals{1};
  /// The fixed rates, or the spreads over the index.
  std::vector<double> rates{0};
  DayCount day_count = DayCount::act_360;
  /// The index is observed this many business days before each period. Euribor usually has 2.
  int fixing_days = 0;
};

/// An amount of money that the buyer of a trade pays for it.
struct Premium {
  double amount = 0;
  Date date{};
};

/// A trade on the periods from `expiry` to `expiry + tenor`, both in years on the model's grid. If the curve
/// has an index the trade is dated (docs/reference/model.md), and they are whole months / 12 or whole days /
/// 365. One that has expired or matured by the curve's date is worth 0, with a warning.
struct Trade {
  static constexpr int max_per_book = 200'000;

  std::string id{};
  TradeType type = TradeType::swaption;
  /// Caps, floors, collars and straddles have no side.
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
  /// By default the index's spot date, counted from the expiry.
  std::optional<Date> start_date{};
  /// The fixed leg and a Bermudan's exercises are annual by default, and caplets are quarterly, or as
  /// long as their Euribor.
  std::optional<Frequency> frequency{};
  /// The fixed leg accrues by this day count.
  DayCount day_count = DayCount::of_index;
  /// These say that `expiry` or `tenor` counts days, which tells 365D from 1Y.
  bool expiry_in_days = false;
  bool tenor_in_days = false;

  /// A trade with no `strike` is struck this far above the money.
  double strike_offset = 0;

  /// The floating rate is by default that of the model's curve. Any other must be among its projections.
  std::optional<Index> index{};
  /// This is added to the floating rate.
  double spread = 0;
  /// If either list is given, it has a number for each fixed period or caplet. The notionals are multiplied
  /// by `notional`, and the strikes take the place of `strike`.
  std::vector<double> notionals{};
  std::vector<double> strikes{};
  /// A collar's `strike` is its cap's, and these are its floor's: one, or one for each period.
  std::vector<double> floor_strikes{};
  /// In business days after the end of each period. The default is the index's.
  std::optional<int> payment_lag{};
  Stub stub = Stub::short_front;
  /// Whether a swap from a month's last business day rolls on month ends. By default an overnight one does.
  std::optional<bool> end_of_month{};
  /// The days on which a Bermudan may be exercised or a swap cancelled, for the periods that start from then
  /// on.
  std::vector<Date> exercise_dates{};
  /// Whether it is the counterparty that may cancel a `cancellable`, and not the holder.
  bool counterparty_cancels = false;
  Settlement settlement = Settlement::physical;
  std::vector<Premium> premiums{};
  /// If there are any, they take the place of the side, the dates and the conventions above, and of a swap's
  /// strike. A cap, floor or collar has one floating leg. An option on a swap then needs `exercise_dates`.
  std::vector<Leg> legs{};
  /// The type `script` has this, and uses no other field but the id, the notional and the index.
  std::shared_ptr<const Script> script{};
};

/// A payment that a dated trade has yet to make or receive, as today's curves project it. Those of an option
/// on a swap are the swap's, and those of a cap or floor are what it would pay at today's forward rates.
struct Payment {
  enum class Kind { fixed, floating, caplet, floorlet, premium };

  Kind kind = Kind::fixed;
  Date start{};
  Date end{};
  Date date{};
  double notional = 0;
  /// The fixed rate, or the index's rate over the period with its spread.
  double rate = 0;
  /// The length of the period in years, by its day count.
  double accrual = 0;
  /// It is negative if the holder pays it.
  double amount = 0;
  double discount = 1;
};

/// The figures by which a desk reconciles a dated trade. Each is there if the trade has such a thing.
struct TradeFigures {
  /// The fixed rate at which its swap would be worth nothing.
  std::optional<double> par_rate{};
  /// The value of its fixed leg at a rate of one.
  std::optional<double> annuity{};
  /// The one volatility at which Bachelier's formula gives its price, without any premium.
  std::optional<double> normal_volatility{};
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
  /// There is one for each pillar of the model's `curve` and of its projections. A model calibrated on that
  /// curve is refitted.
  std::vector<QuoteRisk> curve_quotes;
  /// There is one for each volatility quote of the calibration. A smile quote is held as a spread to the
  /// quote at the money.
  std::vector<QuoteRisk> vol_quotes;
  /// The sum of `curve_quotes` without basis spreads, or where there are none of `forwards`.
  std::optional<Estimate> parallel_delta;
  /// The sum of `vol_quotes` without smile spreads, or where there are none of `volatility`.
  std::optional<Estimate> parallel_vega;
  /// What a dated book gains in a day, if rates follow their forwards and volatilities stay. It needs
  /// Greeks::all.
  std::optional<Estimate> time_decay{};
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
  TradeFigures figures{};
  /// Only a scripted trade has these.
  std::vector<ExpectedCashFlow> expected_cash_flows{};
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

/// Prices a book by Monte Carlo, with Greeks by adjoint. Dated swaps are valued on the curve, and with a
/// calibration plain European options are valued by its quotes, so those take no paths.
///
/// For one kind of GPU or one CPU instruction set, the bits of the result depend on the arguments alone:
/// not on threads or launch shape, and prices not on `greeks`. Every back end uses the same draws.
/// Throws InputError or RunError; every number returned is finite.
PriceResult price(Context& context, const LiborMarketModel& model, std::span<const Trade> book,
                  const Simulation& simulation = {});

/// Returns the payments that a dated trade has to come, leg by leg. Throws InputError.
std::vector<Payment> cash_flows(const LiborMarketModel& model, const Trade& trade);

}  // namespace gridstride
