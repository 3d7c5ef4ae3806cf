#include "finance/risk.hpp"

#include <algorithm>

#include "runtime/threads.hpp"

namespace gridstride::finance {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

std::span<double> column(MatrixXd& matrix, Eigen::Index index) {
  return {matrix.col(index).data(), static_cast<std::size_t>(matrix.rows())};
}

/// [curve quote][right], with no columns unless the book is dated.
MatrixXd residuals_by_quote(const LiborMarketModel& given, const Model& model, std::span<const Position> book,
                            int threads) {
  if (!given.curve || !model.dated) return {};
  const Curve& curve = *given.curve;
  std::vector<const Right*> rights;
  for (const Position& position : book) {
    for (const Right& right : position.rights) rights.push_back(&right);
  }
  MatrixXd matrix(curve.pillars().size(), rights.size());
  runtime::share_each(threads, matrix.cols(), [&](Eigen::Index k) {
    std::ranges::copy(residual_gradient(curve, model, *rights[k]), column(matrix, k).begin());
  });
  return matrix;
}

/// What apply() returns starts with these, and goes on with the lists of RateGreeks in their order.
enum Total : std::uint8_t { total_delta, total_vega, totals };

}  // namespace

RiskMap::RiskMap(const LiborMarketModel& given, const Model& model, Greeks wanted, int threads)
    : given_(given),
      model_(model),
      wanted_(wanted),
      threads_(threads),
      forwards_by_quote_(
          MatrixXd::Zero(given.curve ? std::ssize(given.curve->pillars()) : 0, model.periods)) {
  if (!given.curve) return;
  for (int i = 0; i < model.periods; ++i) {
    // log(1 + τ L) is the difference of the log discount factors at the period's ends.
    const double scale = (1 / model.accruals[i]) + model.forwards[i];
    given.curve->add_log_gradient(model.times[i], scale, column(forwards_by_quote_, i));
    given.curve->add_log_gradient(model.times[i + 1], -scale, column(forwards_by_quote_, i));
  }
  if (!given.calibration) return;
  fit_ = SwaptionFit(given, *given.calibration)
             .sensitivities(fitted_on_its_curve(given) ? &*given.curve : nullptr, threads);
  for (int slot = 0; slot < model.periods; ++slot)
    slot_shares_.push_back(between_knots(given.calibration->times_left, slot * model.accruals[0]));
}

void RiskMap::add_vegas(const OutputLayout& layout, std::span<const double> outputs,
                        Eigen::Ref<VectorXd> by_slot, VectorXd& by_knot) const {
  const Eigen::Index knots = by_knot.size() / std::ssize(model_.volatility);
  for (Eigen::Index interval = 0; interval < std::ssize(layout.vegas); ++interval) {
    for (int slot = -layout.linger; slot < std::min(layout.rates, model_.periods) - 1; ++slot) {
      const double vega = outputs[layout.vegas[interval] + slot];
      by_slot[std::max(slot, 0)] += vega;
      if (knots == 0) continue;
      const auto [after, share] = slot_shares_[std::max(slot, 0)];
      by_knot[(interval * knots) + after] += share * vega;
      by_knot[(interval * knots) + after - 1] += (1 - share) * vega;
    }
  }
}

parallel::BatchSums RiskMap::apply(std::span<const Position> book, const OutputLayout& layout,
                                   const parallel::BatchSums& outputs) const {
  const MatrixXd residuals = residuals_by_quote(given_, model_, book, threads_);
  const int periods = model_.periods;
  const Eigen::Index curve_quotes = forwards_by_quote_.rows();
  const Eigen::Index vol_quotes = fit_.by_vol_quote.cols();
  const Eigen::Index count = totals + periods + (periods - 1) + curve_quotes + vol_quotes;
  return outputs.mapped(
      count,
      [&](std::span<const double> raw, std::span<double> results) {
        Eigen::Map<VectorXd> all(results.data(), count);
        auto by_forward = all.segment(totals, periods);
        auto by_slot = all.segment(totals + periods, periods - 1);
        auto by_curve_quote = all.segment(count - vol_quotes - curve_quotes, curve_quotes);
        auto by_vol_quote = all.tail(vol_quotes);

        for (int i = 0; i < std::min(layout.rates, periods); ++i)
          by_forward[i] = raw[layout.deltas + i] / (model_.forwards[i] + model_.displacement);
        VectorXd by_knot = VectorXd::Zero(fit_.by_vol_quote.rows());
        add_vegas(layout, raw, by_slot, by_knot);
        by_curve_quote = forwards_by_quote_ * by_forward;
        if (residuals.size() > 0)
          by_curve_quote += residuals * Eigen::Map<const VectorXd>(&raw[layout.residuals], residuals.cols());
        if (fit_.by_curve_quote.size() > 0) by_curve_quote += fit_.by_curve_quote.transpose() * by_knot;
        if (vol_quotes > 0) by_vol_quote = fit_.by_vol_quote.transpose() * by_knot;

        all[total_delta] = curve_quotes > 0 ? by_curve_quote.sum() : by_forward.sum();
        all[total_vega] = vol_quotes > 0 ? by_vol_quote.sum() : by_slot.sum();
        all *= layout.largest_notional;
      },
      threads_);
}

RateGreeks RiskMap::greeks(const GreekSums& sums) const {
  const std::vector<Estimate> all = sums.estimates();
  auto next = all.begin() + totals;
  RateGreeks greeks;
  greeks.parallel_delta = all[total_delta];
  greeks.forwards.assign(next, next + model_.periods);
  next += model_.periods;
  if (wanted_ == Greeks::all) greeks.volatility.assign(next, next + model_.periods - 1);
  next += model_.periods - 1;
  if (given_.curve) {
    for (const Curve::Pillar& pillar : given_.curve->pillars())
      greeks.curve_quotes.push_back({pillar.label, *next++});
  }
  if (wanted_ != Greeks::all) return greeks;
  greeks.parallel_vega = all[total_vega];
  if (given_.calibration) {
    for (const SwaptionQuote& quote : given_.calibration->quotes)
      greeks.vol_quotes.push_back({quote.label(), *next++});
  }
  return greeks;
}

GreekSums RiskMap::parallel_delta(const GreekSums& sums) {
  return sums.only(total_delta);
}

}  // namespace gridstride::finance
