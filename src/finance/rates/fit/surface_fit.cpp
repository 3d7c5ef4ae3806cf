#include "finance/rates/fit/surface_fit.hpp"

#include <Eigen/LU>
#include <algorithm>

#include "core/require.hpp"
#include "finance/marks/swaption_cube.hpp"
#include "finance/rates/fit/model_formula.hpp"
#include "finance/rates/fit/smile_fit.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::rates {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

std::vector<double> grid_discounts(const LiborMarketModel& model, std::size_t points) {
  std::vector<double> discounts(points);
  for (std::size_t k = 0; model.curve && k < points; ++k)
    discounts[k] = model.curve->discount(static_cast<double>(k) * model.accrual.at(0));
  return discounts;
}

/// Returns the model on the grid that the calibration was made on, with a period to spare for another day's
/// dates.
Model grid_of_fit(const LiborMarketModel& model, const Calibration& fit) {
  return Model(model, (static_cast<double>(fit.discounts.size()) - 0.5) * model.accrual.at(0));
}

MatrixXd exponential_covariance(const VectorXd& places, double range) {
  const MatrixXd repeated = places.replicate(1, places.size());
  return (-(repeated - repeated.transpose()).array().abs() / range).exp();
}

/// Returns the share of a swaption's variance that each knot (a row) of each interval (a column) would have
/// on a flat surface and a typical curve.
MatrixXd typical_shares(const Calibration& fit, const SwaptionQuote& quote, double accrual) {
  constexpr double typical_rate = 0.035;
  constexpr double step = 0.25;
  MatrixXd shares = MatrixXd::Zero(std::ssize(fit.times_left), std::ssize(fit.times) + 1);
  const int forwards = static_cast<int>(std::ceil(quote.tenor / step));
  double start = 0;
  for (std::size_t interval = 0; start < quote.expiry; ++interval) {
    const double end =
        interval < fit.times.size() ? std::min(fit.times[interval], quote.expiry) : quote.expiry;
    const int steps = static_cast<int>(std::ceil((end - start) / step));
    for (int k = 0; k < forwards; ++k) {
      const double along = quote.tenor * (k + 0.5) / forwards;
      const double weight = std::exp(-typical_rate * along) * (end - start) / steps;
      for (int n = 0; n < steps; ++n) {
        const double left = quote.expiry + along - std::lerp(start, end, (n + 0.5) / steps) - accrual;
        const auto [after, share] = between_knots(fit.times_left, left);
        shares(after, static_cast<Eigen::Index>(interval)) += share * weight;
        shares(after - 1, static_cast<Eigen::Index>(interval)) += (1 - share) * weight;
      }
    }
    start = end;
  }
  return shares / shares.sum();
}

/// Returns each quote's bump as a row. None depends on the quotes' values or on the curve, so the risk
/// through the fit needs only first derivatives.
MatrixXd bumps_of(const Calibration& fit, double accrual, int threads) {
  VectorXd starts = VectorXd::Zero(std::ssize(fit.times) + 1);
  std::ranges::copy(fit.times, starts.begin() + 1);
  const VectorXd knots = Eigen::Map<const VectorXd>(fit.times_left.data(), std::ssize(fit.times_left));
  // The covariance of log volatilities has a part for their level, one for their broad shape, which is finest
  // at the short end, and one of a few years' range.
  const MatrixXd broad_in_time = 0.16 * exponential_covariance((starts.array() + 0.25).log(), 6);
  const MatrixXd broad_in_knots = exponential_covariance((knots.array() + 1).log(), 4);
  const MatrixXd near_in_time = 0.01 * exponential_covariance(starts, 2);
  const MatrixXd near_in_knots = exponential_covariance(knots, 2);
  MatrixXd bumps(fit.quotes.size(), starts.size() * knots.size());
  runtime::share_each(threads, bumps.rows(), [&](Eigen::Index j) {
    const MatrixXd shares = typical_shares(fit, fit.quotes[j], accrual);
    const MatrixXd bump = (broad_in_knots * shares * broad_in_time) + (near_in_knots * shares * near_in_time);
    bumps.row(j) = (bump.reshaped().array() + 1).transpose();
  });
  return bumps;
}

/// The equations of the fit: for each quote, the log of the model's volatility over the quoted one, plus
/// `slack` times the size of its bump.
class SurfaceEquations {
 public:
  SurfaceEquations(const LiborMarketModel& model, const Calibration& fit, const Model& grid, int threads)
      : bumps(bumps_of(fit, grid.accruals[0], threads)),
        slack(fit.smoothing * noise * noise),
        model_(model),
        fit_(fit),
        threads_(threads),
        factors_(grid.principal_factors()) {
    const MarketTape market(model, false);
    for (const SwaptionQuote& quote : fit.quotes)
      swaptions_.push_back(quoted_swaption(market.curve(), fit.swaption_index.value_or(fit.index), quote));
  }

  /// The logs of the model's volatilities over the quoted ones, and their derivatives.
  struct Evaluation {
    VectorXd misses;
    /// Both have a column for each quote. The first includes the slack, and the second's rows are as in
    /// RiskLayout, for the curve's nodes and then for the smile's parameters.
    MatrixXd by_bump;
    MatrixXd by_others;
  };
  [[nodiscard]] Evaluation evaluate() const {
    const RiskLayout layout(model_);
    const Model grid = grid_of_fit(model_, fit_);
    const Eigen::Index count = bumps.rows();
    Evaluation at{VectorXd(count), slack * MatrixXd::Identity(count, count),
                  MatrixXd(layout.grid + layout.size - layout.skews, count)};
    constexpr std::int64_t quotes_each = 8;
    runtime::share_out(threads_, count, quotes_each,
                       [&](std::int64_t first, std::int64_t end) { evaluate_quotes(grid, first, end, at); });
    return at;
  }

  /// Returns the model's volatility for each of the calibration's smile quotes.
  [[nodiscard]] std::vector<double> smile_volatilities() const {
    MarketTape market(model_, false);
    const Model grid = grid_of_fit(model_, fit_);
    ModelFormula formula(market, fit_, grid, factors_);
    std::vector<double> volatilities(fit_.smile.size());
    for (const auto& [terms, node] : cube_nodes(fit_)) {
      if (node.smile.empty()) continue;
      const RateOption option = quoted_swaption(market.curve(), fit_.swaption_index.value_or(fit_.index),
                                                fit_.smile[node.smile[0]]);
      const ModelFormula::SwapRate rate = formula.rate_of(option);
      for (const std::size_t k : node.smile) {
        const double offset = fit_.smile[k].offset;
        volatilities[k] = implied_deviation(offset, rate.shape.time_value(offset, rate.deviation)).value /
                          std::sqrt(option.time);
      }
    }
    return volatilities;
  }

  /// At a smoothing of 1, a quote is taken to be uncertain by this share of itself.
  static constexpr double noise = 0.003;
  MatrixXd bumps;
  double slack;

 private:
  void evaluate_quotes(const Model& grid, Eigen::Index first, Eigen::Index end, Evaluation& at) const {
    MarketTape market(model_, true);
    const RiskLayout& layout = market.layout();
    ModelFormula formula(market, fit_, grid, factors_);
    for (Eigen::Index j = first; j < end; ++j) {
      const ModelFormula::SwapRate rate = formula.rate_of(swaptions_[j]);
      const Active miss = log_of(rate.shape.time_value(0, rate.deviation) /
                                 bachelier(0, fit_.quotes[j].volatility * std::sqrt(swaptions_[j].time)));
      at.misses[j] = miss.value;
      market.tape().add(miss);
      const std::vector<double> gradient = market.tape().take_gradient();
      for (Eigen::Index p = 0; p < bumps.cols(); ++p) {
        if (const double slope = gradient[layout.surface + p]; slope != 0)
          at.by_bump.col(j) += slope * bumps.col(p);
      }
      const auto rest =
          std::ranges::copy(std::span(gradient).first(layout.grid), at.by_others.col(j).begin()).out;
      std::ranges::copy(std::span(gradient).subspan(layout.skews), rest);
    }
  }

  const LiborMarketModel& model_;
  const Calibration& fit_;
  int threads_;
  Factors factors_;
  std::vector<RateOption> swaptions_;
};

void fit_surface(LiborMarketModel& model, Calibration& fit, int threads) {
  const Model grid = grid_of_fit(model, fit);
  fit.level = 0;
  for (int i = 0; i < grid.periods; ++i) fit.level += grid.level(i) / grid.periods;
  const SurfaceEquations equations(model, fit, grid, threads);
  constexpr double typical_normal_volatility = 0.008;
  const auto evaluate = [&](const VectorXd& sizes) {
    const VectorXd logs = equations.bumps.transpose() * sizes;
    const auto knots = std::ssize(fit.times_left);
    for (Eigen::Index p = 0; p < logs.size(); ++p)
      fit.volatility[p / knots][p % knots] =
          std::min(typical_normal_volatility * std::exp(logs[p]) / fit.level, 99.0);
    return equations.evaluate();
  };

  // This is Newton's method, with no step changing a volatility by more than a factor of e.
  VectorXd sizes = VectorXd::Zero(equations.bumps.rows());
  SurfaceEquations::Evaluation at = evaluate(sizes);
  for (int iteration = 0;; ++iteration) {
    const VectorXd step = at.by_bump.transpose().partialPivLu().solve(at.misses + (equations.slack * sizes));
    const double change = (equations.bumps.transpose() * step).lpNorm<Eigen::Infinity>();
    if (iteration == 100 || !std::isfinite(change))
      throw RunError(
          "the calibration does not converge; check the quotes, or raise displacement or smoothing");
    sizes -= step / std::max(change, 1.0);
    at = evaluate(sizes);
    if (change < 1e-7) break;  // the next step would be its square
  }
  fit.fitted.resize(fit.quotes.size());
  for (Eigen::Index j = 0; j < at.misses.size(); ++j)
    fit.fitted[j] = fit.quotes[j].volatility * std::exp(at.misses[j]);
  fit.smile_fitted = equations.smile_volatilities();
}

}  // namespace

bool fitted_on_its_curve(const LiborMarketModel& model) {
  if (!model.calibration || !model.curve || model.curve->date() != model.calibration->date) return false;
  const std::vector<double>& discounts = model.calibration->discounts;
  return std::ranges::equal(discounts, grid_discounts(model, discounts.size()),
                            [](double a, double b) { return std::abs(a - b) <= 1e-10 * a; });
}

void check_fit(const LiborMarketModel& model, const Calibration& fit) {
  require(fit.smoothing >= 1e-6 && fit.smoothing <= 1e9, "smoothing is {}; it must be from 1e-6 to 1e9",
          fit.smoothing);
  require(model.accrual.size() == 1 && fit.discounts.size() > 2 &&
              std::ranges::all_of(fit.discounts, [](double discount) { return discount > 0; }),
          "the calibration must have a positive discount factor for each point of its grid");
  const double end = grid_of_fit(model, fit).times.back();
  for (const SwaptionQuote& quote : fit.quotes)
    require(quote.expiry + quote.tenor < end + 0.02, "the calibration's {} quote is outside its grid",
            quote.label());
}

void lay_out_surface(Calibration& fit, double accrual, double horizon) {
  // Intervals end at each quoted expiry and each year, on a grid point if one is within 10%. They are short,
  // so that a knot of one stands for nearly the same forwards throughout.
  std::vector<double> ends(fit.quotes.size());
  std::ranges::transform(fit.quotes, ends.begin(), &SwaptionQuote::expiry);
  const double last = std::ranges::max(ends);
  for (int year = 1; year < last; year += year < 30 ? 1 : 5) ends.push_back(year);
  std::ranges::sort(ends);
  for (const double time : ends) {
    const double on_grid = std::round(time / accrual) * accrual;
    const double end = std::abs(on_grid - time) < 0.1 * time ? on_grid : time;
    const double before = fit.times.empty() ? 0 : fit.times.back();
    if (time < last && end > before + std::clamp(before / 5, 0.015, 0.9)) fit.times.push_back(end);
  }
  fit.times_left = {0, 0.5};
  for (int year = 1; fit.times_left.back() < horizon; year += year < 30 ? 1 : 5)
    fit.times_left.push_back(year);
  fit.volatility.assign(fit.times.size() + 1, std::vector<double>(fit.times_left.size(), 1));
}

void fit_to_curve(LiborMarketModel& model, int threads) {
  if (!model.calibration || model.calibration->quotes.empty()) return;
  Calibration& fit = *model.calibration;
  fit.discounts = grid_discounts(model, fit.discounts.size());
  MarketTape market(model, false);
  const Actives parameters = fit_smile(market, model, fit, threads);
  auto next = parameters.begin();
  for (std::vector<double>* values : {&fit.skew.values, &fit.variance_volatility.values}) {
    for (double& value : *values) value = (next++)->value;
  }
  fit_surface(model, fit, threads);
}

struct FitRisk::Matrices {
  MatrixXd bumps;
  /// This takes derivatives by the bumps' sizes to those by the logs of the quotes.
  MatrixXd inverse;
  MatrixXd by_others;
  VectorXd quotes;
  /// The derivative of each of the smile's parameters (a column) by each input up to the caps (a row).
  MatrixXd smile;
};

FitRisk::FitRisk(const LiborMarketModel& model, const Calibration& fit, int threads) : layout_(model) {
  check_fit(model, fit);
  SurfaceEquations equations(model, fit, grid_of_fit(model, fit), threads);
  SurfaceEquations::Evaluation at = equations.evaluate();
  Matrices found{std::move(equations.bumps), at.by_bump.partialPivLu().inverse(), std::move(at.by_others),
                 VectorXd(fit.quotes.size()), MatrixXd(layout_.caps, layout_.size - layout_.skews)};
  std::ranges::transform(fit.quotes, found.quotes.begin(), &SwaptionQuote::volatility);

  MarketTape market(model, true);
  const Actives parameters = fit_smile(market, model, fit, threads);
  market.tape().keep();
  for (Eigen::Index p = 0; p < found.smile.cols(); ++p) {
    market.tape().add(parameters[p]);
    std::copy_n(market.tape().take_gradient().begin(), layout_.caps, found.smile.col(p).begin());
  }
  const auto nodes = static_cast<Eigen::Index>(layout_.grid);
  // The risk by forward holds the parameters fixed, and so does all curve risk on another curve.
  found.smile.middleRows(nodes, static_cast<Eigen::Index>(layout_.quotes) - nodes).setZero();
  if (!fitted_on_its_curve(model)) {
    found.smile.topRows(nodes).setZero();
    found.by_others.topRows(nodes).setZero();
  }
  matrices_ = std::make_shared<const Matrices>(std::move(found));
}

void FitRisk::pass_to_quotes(std::span<double> gradient) const {
  const auto& [bumps, inverse, by_others, quotes, smile] = *matrices_;
  const auto part = [&](std::size_t first, Eigen::Index count) {
    return Eigen::Map<VectorXd>(gradient.subspan(first).data(), count);
  };
  VectorXd by_bump = VectorXd::Zero(bumps.rows());
  for (Eigen::Index p = 0; p < bumps.cols(); ++p) {
    if (const double slope = gradient[layout_.surface + p]; slope != 0) by_bump += slope * bumps.col(p);
  }
  const VectorXd by_log_quote = inverse * by_bump;
  const VectorXd through = by_others * by_log_quote;
  const auto nodes = static_cast<Eigen::Index>(layout_.grid);
  part(layout_.quotes, quotes.size()) += by_log_quote.cwiseQuotient(quotes);
  part(0, nodes) -= through.head(nodes);
  part(0, smile.rows()) += smile * (part(layout_.skews, smile.cols()) - through.tail(smile.cols()));
}

}  // namespace gridstride::finance::rates
