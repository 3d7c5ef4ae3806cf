#include "finance/marks/market_tape.hpp"

#include <algorithm>
#include <array>

namespace gridstride::finance {

RiskLayout::RiskLayout(const LiborMarketModel& model) {
  const Calibration none{};
  const Calibration& fit = model.calibration ? *model.calibration : none;
  const bool has_grid = (!model.volatility.empty() || !fit.volatility.empty()) && model.accrual.size() == 1;
  grid = model.curve ? CurveSet(*model.curve).nodes() : 0;
  period = has_grid ? model.accrual[0] : 0;
  elapsed = grid + (has_grid ? LiborMarketModel::max_periods + 1 : 0);
  quotes = elapsed + 1;
  smile = quotes + fit.quotes.size();
  caps = smile + fit.smile.size();
  surface = caps + fit.caps.size();
  skews = surface + (fit.volatility.size() * fit.times_left.size());
  variance = skews + fit.skew.values.size();
  size = variance + fit.variance_volatility.values.size();
}

MarketTape::MarketTape(const LiborMarketModel& model, bool recording)
    // NOLINTNEXTLINE(*-unchecked-optional-access): value() throws if the caller has not checked
    : curve_(model.curve.value()),
      curves_(curve_),
      layout_(model),
      recording_(recording),
      tape_(layout_.size),
      slopes_(layout_.elapsed) {}

Active MarketTape::present_value(const CashFlows& flows) {
  if (!recording_) return finance::present_value(curves_, flows);
  // Neighbouring cash flows mostly depend on the same inputs, so each input is recorded once.
  const auto depend = [&](std::size_t input, double slope) {
    if (slopes_[input] == 0) touched_.push_back(input);
    slopes_[input] += slope;
  };
  double total = 0;
  for (const CashFlow& flow : flows) {
    std::array<CurveSet::Bracket, 3> brackets;
    std::size_t count = 0;
    double log = 0;
    flow.each_discount([&](int curve, double time, int sign) {
      log += sign * curves_.log_discount(brackets[count++] = curves_.bracket(curve, time));
    });
    const double value = flow.amount * std::exp(log);
    total += value;
    count = 0;
    flow.each_discount([&](int /*curve*/, double time, int sign) {
      CurveSet::differentiate(brackets[count++], sign * value, depend);
      if (layout_.period == 0) return;
      const double along = std::min<double>(time / layout_.period, LiborMarketModel::max_periods);
      const int before = std::min(static_cast<int>(along), LiborMarketModel::max_periods - 1);
      depend(layout_.grid + before, sign * value * (before + 1 - along));
      depend(layout_.grid + before + 1, sign * value * (along - before));
    });
  }
  for (const std::size_t input : touched_)
    tape_.depend(static_cast<int>(input), std::exchange(slopes_[input], 0));
  touched_.clear();
  return tape_.result(total);
}

}  // namespace gridstride::finance
