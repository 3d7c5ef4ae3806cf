#include "finance/rates/swaption_fit.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::rates {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Misses are measured in basis points.
constexpr double per_bp = 1e4;

/// The Hessian of the roughness of log σ. At a smoothing of one, each of these costs as much as missing a
/// quote by 1 bp: a kink of 10% between knots, a step of 30% between knots or of 10% between intervals.
MatrixXd roughness(Eigen::Index intervals, Eigen::Index knots, double smoothing) {
  MatrixXd penalty = MatrixXd::Zero(intervals * knots, intervals * knots);
  const auto add = [&](double size, Eigen::Index first, Eigen::Index stride, const VectorXd& stencil) {
    const auto at = Eigen::seqN(first, stencil.size(), stride);
    penalty(at, at) += smoothing / (size * size) * stencil * stencil.transpose();
  };
  for (Eigen::Index k = 0; k < penalty.rows(); ++k) {
    if ((k % knots) + 2 < knots) add(0.1, k, 1, Eigen::Vector3d(1, -2, 1));
    if ((k % knots) + 1 < knots) add(0.3, k, 1, Eigen::Vector2d(1, -1));
    if (k + knots < penalty.rows()) add(0.1, k, knots, Eigen::Vector2d(1, -1));
  }
  return penalty;
}

std::vector<double> grid_discounts(const LiborMarketModel& model, std::size_t points) {
  std::vector<double> discounts(points);
  for (std::size_t k = 0; model.curve && k < points; ++k)
    discounts[k] = model.curve->discount(static_cast<double>(k) * model.accrual.at(0));
  return discounts;
}

double horizon(const LiborMarketModel& model, const Calibration& calibration) {
  return model.accrual.empty() ? 0
                               : (static_cast<double>(calibration.discounts.size()) - 1.5) * model.accrual[0];
}

}  // namespace

SwaptionFit::SwaptionFit(const LiborMarketModel& model, const Calibration& calibration)
    : given_(calibration),
      grid_(model, horizon(model, calibration)),
      factors_(grid_.principal_factors()),
      knots_(std::ssize(calibration.times_left)),
      parameters_(std::ssize(calibration.volatility) * knots_),
      penalty_(roughness(std::ssize(calibration.volatility), knots_, calibration.smoothing)) {
  require(calibration.smoothing >= 1e-6 && calibration.smoothing <= 1e9,
          "smoothing is {}; it must be from 1e-6 to 1e9", calibration.smoothing);
  require(!calibration.quotes.empty() && calibration.quotes.size() <= max_swaption_quotes,
          "the calibration must have from 1 to {} quotes", max_swaption_quotes);
  require(calibration.discounts.size() == grid_.times.size() &&
              std::ranges::all_of(calibration.discounts, [](double d) { return d > 0; }),
          "the calibration must have a positive discount factor for each point of its grid");
  for (Eigen::Index k = 0; k < parameters_.size(); ++k)
    parameters_[k] = std::log(calibration.volatility[k / knots_][k % knots_]);

  const Calendar calendar(calibration.index, calibration.date);
  for (const SwaptionQuote& quote : calibration.quotes) {
    const Date expiry = calendar.expiry({quote.expiry});
    const SwapLegs legs = quoted_swap(calendar, expiry, quote.tenor);
    require(calendar.time(expiry) > 0 && legs.annuity.back().time <= grid_.times.back(),
            "the calibration's {} quote is outside its grid", quote.label());
    swaptions_.push_back({calendar.time(expiry), quote.volatility, spread_on_grid(grid_.times, legs.floating),
                          spread_on_grid(grid_.times, legs.annuity)});
  }
}

SwaptionFit::RateLoadings SwaptionFit::rate_loadings(const Swaption& swaption,
                                                     const std::vector<double>& discounts) const {
  const int first = swaption.floating.first;
  const int last = swaption.annuity.last();
  const auto values_of = [&](const GridCashFlows& flows) {
    VectorXd values = VectorXd::Zero(last - first + 1);
    for (int k = flows.first; k <= flows.last(); ++k)
      values[k - first] = flows.amounts[k - flows.first] * discounts[k];
    return values;
  };
  const VectorXd floating = values_of(swaption.floating);
  const VectorXd annuity = values_of(swaption.annuity);
  const double rate = floating.sum() / annuity.sum();
  const VectorXd swap = (floating - (rate * annuity)) / annuity.sum();

  // The swap rate's derivative by each log(L + d): the flows after the period shrink by its drift weight.
  const double accrual = grid_.accruals[0];
  VectorXd weights(last - first);
  double later = 0;
  for (int i = last - 1; i >= first; --i) {
    later += swap[i + 1 - first];
    weights[i - first] =
        -later * (1 - ((1 - (accrual * grid_.displacement)) * discounts[i + 1] / discounts[i]));
  }

  RateLoadings found{.displaced_rate = weights.sum(), .intervals = {}};
  const int factors = grid_.factors;
  for (double start = 0; start < swaption.time;) {
    const std::size_t interval = found.intervals.size();
    const double end =
        interval < given_.times.size() ? std::min(given_.times[interval], swaption.time) : swaption.time;
    const int first_period = static_cast<int>(start / accrual);
    const int periods = static_cast<int>(std::ceil(end / accrual)) - first_period;
    MatrixXd& matrix = found.intervals.emplace_back(MatrixXd::Zero(periods * factors, knots_));
    for (int n = first_period; n < first_period + periods; ++n) {
      const double root_length =
          std::sqrt(std::max(std::min(end, (n + 1) * accrual) - std::max(start, n * accrual), 0.0));
      for (int i = first; i < last; ++i) {
        const auto [after, share] = grid_.knot_shares[std::max(i - n - 1, 0)];
        for (int f = 0; f < factors; ++f) {
          const double term = root_length * weights[i - first] * factors_.loadings[(i * factors) + f];
          matrix(((n - first_period) * factors) + f, after) += share * term;
          matrix(((n - first_period) * factors) + f, after - 1) += (1 - share) * term;
        }
      }
    }
    start = end;
  }
  return found;
}

std::vector<SwaptionFit::RateLoadings> SwaptionFit::all_loadings(const std::vector<double>& discounts) const {
  std::vector<RateLoadings> all;
  all.reserve(swaptions_.size());
  for (const Swaption& swaption : swaptions_) all.push_back(rate_loadings(swaption, discounts));
  return all;
}

SwaptionFit::Evaluation SwaptionFit::evaluate(const std::vector<RateLoadings>& all_loadings,
                                              const VectorXd& parameters, bool with_hessian) const {
  const VectorXd sigma = parameters.array().exp();
  const auto quotes = std::ssize(swaptions_);
  Evaluation at{.fitted = VectorXd(quotes),
                .gradient = penalty_ * parameters,
                .jacobian = MatrixXd::Zero(sigma.size(), quotes),
                .hessian = {}};
  at.objective = at.gradient.dot(parameters) / 2;
  if (with_hessian) at.hessian = penalty_;
  VectorXd outer_weights(quotes);
  for (Eigen::Index j = 0; j < quotes; ++j) {
    const auto& [level, intervals] = all_loadings[j];
    auto slopes = at.jacobian.col(j);
    double variance = 0;
    for (Eigen::Index c = 0; c < std::ssize(intervals); ++c) {
      const VectorXd shocks = intervals[c] * sigma.segment(c * knots_, knots_);
      variance += shocks.squaredNorm();
      slopes.segment(c * knots_, knots_) =
          2 * (intervals[c].transpose() * shocks).cwiseProduct(sigma.segment(c * knots_, knots_));
    }
    // The normal volatility with the at-the-money price of a displaced lognormal rate of that variance.
    const double time = swaptions_[j].time;
    const double exponent = variance / (8 * level * level);
    at.fitted[j] = per_bp * level * std::sqrt(2 * std::numbers::pi / time) * std::erf(std::sqrt(exponent));
    const double slope = per_bp * std::exp(-exponent) / (2 * std::sqrt(variance * time));
    const double miss = at.fitted[j] - (per_bp * swaptions_[j].volatility);
    slopes *= slope;
    at.objective += miss * miss / 2;
    at.gradient += miss * slopes;
    if (!with_hessian) continue;

    outer_weights[j] = 1 - (miss * (0.5 + exponent) / (variance * slope));
    at.hessian.diagonal() += miss * slopes;
    for (Eigen::Index c = 0; c < std::ssize(intervals); ++c) {
      const MatrixXd scaled = intervals[c] * sigma.segment(c * knots_, knots_).asDiagonal();
      at.hessian.block(c * knots_, c * knots_, knots_, knots_).noalias() +=
          2 * miss * slope * scaled.transpose() * scaled;
    }
  }
  // Cholesky reads only the lower triangle.
  if (with_hessian)
    at.hessian.triangularView<Eigen::Lower>() +=
        (at.jacobian * outer_weights.asDiagonal()) * at.jacobian.transpose();
  return at;
}

void SwaptionFit::solve(Calibration& calibration) const {
  constexpr int most_iterations = 200;
  const std::vector<RateLoadings> frozen = all_loadings(given_.discounts);
  VectorXd parameters = parameters_;
  Evaluation at = evaluate(frozen, parameters, true);
  // Newton's method, damped until a step goes downhill.
  double damping = 0;
  for (int iteration = 0;; ++iteration) {
    if (iteration == most_iterations)
      throw RunError(
          "the calibration does not converge; check the quotes, or raise displacement or smoothing");
    const Eigen::LLT<MatrixXd> cholesky(at.hessian +
                                        (damping * MatrixXd::Identity(parameters.size(), parameters.size())));
    const VectorXd step = cholesky.solve(at.gradient);
    const double size = step.lpNorm<Eigen::Infinity>();
    if (cholesky.info() != Eigen::Success || !(size < 1) ||
        !(evaluate(frozen, parameters - step, false).objective < (at.objective * (1 + 1e-9)) + 1e-9)) {
      damping = std::max(10 * damping, 10.0);
      continue;
    }
    parameters -= step;
    const bool converged = size < 1e-6 && damping == 0;  // the next step would be its square
    at = evaluate(frozen, parameters, !converged);
    if (converged) break;
    damping = damping > 10 || (damping > 1e-3 && size > 1e-3) ? damping / 10 : 0;
  }
  for (Eigen::Index k = 0; k < parameters.size(); ++k)
    calibration.volatility[k / knots_][k % knots_] = std::exp(parameters[k]);
  calibration.fitted.clear();
  for (const double fitted : at.fitted) calibration.fitted.push_back(fitted / per_bp);
}

SwaptionFit::Sensitivities SwaptionFit::sensitivities(const Curve* curve, int threads) const {
  const Evaluation at = evaluate(all_loadings(given_.discounts), parameters_, true);
  const Eigen::LLT<MatrixXd> cholesky(at.hessian);
  require(cholesky.info() == Eigen::Success,
          "the calibration is not at a minimum, so it gives no risk by quote; calibrate again");

  const Eigen::Index quotes = curve == nullptr ? 0 : std::ssize(curve->pillars());
  MatrixXd log_discounts = MatrixXd::Zero(quotes, std::ssize(grid_.times));
  for (Eigen::Index k = 0; quotes > 0 && k < log_discounts.cols(); ++k) {
    curve->add_log_gradient(grid_.times[k], 1, {log_discounts.col(k).data(), curve->pillars().size()});
  }
  // The gradient is smooth in the discount factors, so a difference gives its slope to about six digits.
  constexpr double bump = 1e-8;
  MatrixXd gradient_slopes(parameters_.size(), quotes);
  runtime::share_each(threads, quotes, [&](Eigen::Index quote) {
    std::vector<double> bumped = given_.discounts;
    for (Eigen::Index k = 0; k < log_discounts.cols(); ++k)
      bumped[k] *= std::exp(bump * log_discounts(quote, k));
    gradient_slopes.col(quote) =
        (evaluate(all_loadings(bumped), parameters_, false).gradient - at.gradient) / bump;
  });
  const VectorXd sigma = parameters_.array().exp();
  const auto moves = [&](const MatrixXd& pulls) -> MatrixXd {
    return pulls.cols() == 0 ? pulls : sigma.asDiagonal() * cholesky.solve(pulls);
  };
  return {.by_vol_quote = moves(per_bp * at.jacobian), .by_curve_quote = moves(-gradient_slopes)};
}

bool fitted_on_its_curve(const LiborMarketModel& model) {
  if (!model.calibration || !model.curve || model.curve->date() != model.calibration->date) return false;
  const std::vector<double>& discounts = model.calibration->discounts;
  return std::ranges::equal(discounts, grid_discounts(model, discounts.size()),
                            [](double a, double b) { return std::abs(a - b) <= 1e-10 * a; });
}

void fit_to_curve(LiborMarketModel& model) {
  if (!model.calibration) return;
  model.calibration->discounts = grid_discounts(model, model.calibration->discounts.size());
  SwaptionFit(model, *model.calibration).solve(*model.calibration);
}

}  // namespace gridstride::finance::rates
