/// Turns a trade on a curve with an index into cash flows that are certain, and options on others.
#pragma once

#include "finance/rates/book/dated_legs.hpp"
#include "finance/rates/position.hpp"

namespace gridstride::finance::rates {

struct Contract {
  /// All cash flows but the premiums are per unit of this, which is negative for a short position.
  double notional = 0;
  CashFlows certain{};
  CashFlows premiums{};
  std::vector<RateOption> options{};
  Exercise exercise = Exercise::each_if_worthwhile;
  /// This is -1 if the options are the counterparty's, as the right to cancel may be.
  double option_sign = 1;
  bool settles_at_par_yield = false;
  /// This is the strike of a trade that gave none.
  std::optional<double> strike{};
  /// These do not have the volatility yet.
  TradeFigures figures{};
  /// This is the time of its last payment.
  double end = 0;
};

class DatedMarket {
 public:
  /// It keeps a reference to the model, which must have a curve with an index. Throws InputError if that does
  /// not discount, or a fixing is no rate.
  explicit DatedMarket(const LiborMarketModel& model);

  /// A trade with no strike takes `strike` if that is given, and else is struck by today's curves. Throws
  /// InputError if it is malformed. It warns if a date is moved, or the trade is over.
  [[nodiscard]] Contract contract(const Trade& trade, std::optional<double> strike,
                                  GroupedWarnings& warnings) const;
  [[nodiscard]] std::vector<Payment> payments(const Trade& trade) const;

  /// A fixed leg gets that of the discount curve.
  [[nodiscard]] const Projection& projection_of(const Leg& leg) const;
  [[nodiscard]] const Calendar& calendar() const { return projections_[0].calendar; }
  [[nodiscard]] const CurveSet& curves() const { return curves_; }

 private:
  const Curve& curve_;
  CurveSet curves_;
  std::vector<Projection> projections_;
};

}  // namespace gridstride::finance::rates
