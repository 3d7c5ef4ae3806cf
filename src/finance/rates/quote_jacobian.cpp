#include "finance/rates/quote_jacobian.hpp"

#include <algorithm>
#include <cassert>

#include "finance/rates/swaption_fit.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::rates {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

std::span<double> column(MatrixXd& matrix, Eigen::Index index) {
  return {matrix.col(index).data(), static_cast<std::size_t>(matrix.rows())};
}

/// Returns the derivative of each exercise opportunity's residual (a column) by each curve quote (a row).
/// There are no columns unless the book is dated.
MatrixXd residuals_by_quote(const LiborMarketModel& given, const Model& model, std::span<const Position> book,
                            int threads) {
  if (!given.curve || !model.dated) return {};
  const Curve& curve = *given.curve;
  std::vector<const ExerciseOpportunity*> opportunities;
  for (const Position& position : book) {
    for (const ExerciseOpportunity& opportunity : position.opportunities)
      opportunities.push_back(&opportunity);
  }
  MatrixXd matrix(curve.pillars().size(), opportunities.size());
  runtime::share_each(threads, matrix.cols(), [&](Eigen::Index k) {
    std::ranges::copy(residual_gradient(curve, model, *opportunities[k]), column(matrix, k).begin());
  });
  return matrix;
}

/// Gathers the kernel's vegas by slot of periods left, and by the calibration's knots.
void add_vegas(const Model& model, const OutputLayout& layout, std::span<const double> outputs,
               Eigen::Ref<VectorXd> by_slot, VectorXd& by_knot) {
  const Eigen::Index knots = by_knot.size() / std::ssize(model.volatility);
  for (Eigen::Index interval = 0; interval < std::ssize(layout.vegas); ++interval) {
    for (int slot = -layout.periods_live_after_start; slot < std::min(layout.rates, model.periods) - 1;
         ++slot) {
      const double vega = outputs[layout.vegas[interval] + slot];
      by_slot[std::max(slot, 0)] += vega;
      if (knots == 0) continue;
      const auto [after, share] = model.knot_shares[std::max(slot, 0)];
      by_knot[(interval * knots) + after] += share * vega;
      by_knot[(interval * knots) + after - 1] += (1 - share) * vega;
    }
  }
}

}  // namespace

struct QuoteJacobian::Matrices {
  /// The derivative of each forward (a column) by each curve quote (a row).
  MatrixXd forwards_by_quote;
  SwaptionFit::Sensitivities fit;
};

QuoteJacobian::QuoteJacobian(const LiborMarketModel& given, const Model& model, Greeks wanted, int threads)
    : given_(given),
      model_(model),
      needed_(wanted),
      threads_(threads),
      matrices_(std::make_shared<Matrices>()) {
  assert(wanted != Greeks::none);
  auto& [forwards_by_quote, fit] = *matrices_;
  forwards_by_quote = MatrixXd::Zero(given.curve ? std::ssize(given.curve->pillars()) : 0, model.periods);
  if (!given.curve) return;
  for (int i = 0; i < model.periods; ++i) {
    // log(1 + τ L) is the difference of the log discount factors at the period's ends.
    const double scale = (1 / model.accruals[i]) + model.forwards[i];
    given.curve->add_log_gradient(model.times[i], scale, column(forwards_by_quote, i));
    given.curve->add_log_gradient(model.times[i + 1], -scale, column(forwards_by_quote, i));
  }
  if (!given.calibration) return;
  fit = SwaptionFit(given, *given.calibration)
            .sensitivities(fitted_on_its_curve(given) ? &*given.curve : nullptr, threads);
  if (fit.by_curve_quote.cols() > 0) needed_ = Greeks::all;
}

montecarlo::BatchSums QuoteJacobian::apply(std::span<const Position> book, const OutputLayout& layout,
                                           const montecarlo::BatchSums& outputs) const {
  const MatrixXd residuals = residuals_by_quote(given_, model_, book, threads_);
  const MatrixXd& forwards_by_quote = matrices_->forwards_by_quote;
  const SwaptionFit::Sensitivities& fit = matrices_->fit;
  const int periods = model_.periods;
  const Eigen::Index curve_quotes = forwards_by_quote.rows();
  const Eigen::Index vol_quotes = fit.by_vol_quote.cols();
  const Eigen::Index count = periods + (periods - 1) + curve_quotes + vol_quotes + 2;
  return outputs.mapped(
      count,
      [&](std::span<const double> raw, std::span<double> results) {
        Eigen::Map<VectorXd> all(results.data(), count);
        auto by_forward = all.head(periods);
        auto by_slot = all.segment(periods, periods - 1);
        auto by_curve_quote = all.segment((2 * periods) - 1, curve_quotes);
        auto by_vol_quote = all.segment(count - 2 - vol_quotes, vol_quotes);

        for (int i = 0; i < std::min(layout.rates, periods); ++i)
          by_forward[i] = raw[layout.deltas + i] / (model_.forwards[i] + model_.displacement);
        VectorXd by_knot = VectorXd::Zero(fit.by_vol_quote.rows());
        add_vegas(model_, layout, raw, by_slot, by_knot);
        by_curve_quote = forwards_by_quote * by_forward;
        if (residuals.size() > 0)
          by_curve_quote += residuals * Eigen::Map<const VectorXd>(&raw[layout.residuals], residuals.cols());
        if (fit.by_curve_quote.size() > 0) by_curve_quote += fit.by_curve_quote.transpose() * by_knot;
        if (vol_quotes > 0) by_vol_quote = fit.by_vol_quote.transpose() * by_knot;

        all[count - 2] = curve_quotes > 0 ? by_curve_quote.sum() : by_forward.sum();
        all[count - 1] = vol_quotes > 0 ? by_vol_quote.sum() : by_slot.sum();
        all *= layout.largest_notional;
      },
      threads_);
}

}  // namespace gridstride::finance::rates
