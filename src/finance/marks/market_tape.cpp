#include "finance/marks/market_tape.hpp"

#include <algorithm>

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
    : curve_(
          model.curve
              .value()),  // NOLINT(*-unchecked-optional-access): value() throws if the caller has not checked
      curves_(curve_),
      layout_(model),
      recording_(recording),
      tape_(layout_.size) {}

Active MarketTape::present_value(const CashFlows& flows) {
  if (!recording_) return finance::present_value(curves_, flows);
  const auto depend = [&](std::size_t input, double slope) { tape_.depend(static_cast<int>(input), slope); };
  double total = 0;
  for (const CashFlow& flow : flows) {
    const double value = flow.value(curves_);
    total += value;
    flow.each_discount([&](int curve, double time, int sign) {
      curves_.differentiate(curve, time, sign * value, depend);
      if (layout_.period == 0) return;
      const double along = std::min<double>(time / layout_.period, LiborMarketModel::max_periods);
      const int before = std::min(static_cast<int>(along), LiborMarketModel::max_periods - 1);
      depend(layout_.grid + before, sign * value * (before + 1 - along));
      depend(layout_.grid + before + 1, sign * value * (along - before));
    });
  }
  return tape_.result(total);
}

}  // namespace gridstride::finance
