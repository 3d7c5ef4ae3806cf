#include "finance/assets/fit/least_squares.hpp"

#include <Eigen/Cholesky>

#include "core/require.hpp"
#include "finance/assets/fit/black.hpp"

namespace gridstride::finance::assets {
namespace {

struct Implied {
  double volatility;
  /// This is its derivative by the time value on X.
  double slope;
};

/// A model's price of a distant strike may be mostly rounding error. So below `least_share` of the market's
/// price, and near the most that an option can be worth, the volatility goes on in a straight line.
Implied implied_by(const Target& target, double time_value, double least_share) {
  const double root = std::sqrt(target.expiry);
  const double quoted = target.volatility * root;
  const double price = target.scale * time_value;
  const double within = std::clamp(price, least_share * black_time_value(target.log_moneyness, quoted),
                                   black_time_value(target.log_moneyness, std::max(8.0, quoted)));
  const double deviation = black_deviation(target.log_moneyness, within, quoted).value_or(NAN);
  const double vega = black_vega(target.log_moneyness, deviation);
  return {(deviation + ((price - within) / vega)) / root, target.scale / (vega * root)};
}

/// Returns the positions at which the pools of one expiry's targets end.
std::vector<std::size_t> pool_ends(std::span<const Target> smile, double width) {
  constexpr std::size_t many = 30;
  const double reach = smile.size() > many ? width * rounded_deviation(smile) : 0;
  std::vector<std::size_t> ends;
  for (std::size_t first = 0, k = 1; k <= smile.size(); ++k) {
    if (k < smile.size() && smile[k].log_moneyness - smile[first].log_moneyness < reach) continue;
    ends.push_back(k);
    first = k;
  }
  return ends;
}

}  // namespace

LeastSquares::LeastSquares(const ModelFamily& family, std::vector<Target> targets)
    : family_(family), targets_(std::move(targets)), penalty_(family.penalty()) {
  Eigen::Index row = 0;
  for (const std::span smile : by_expiry<const Target>(targets_)) {
    std::size_t first = 0;
    for (const std::size_t end : pool_ends(smile, family.pooling_width())) {
      const std::span pool = smile.subspan(first, end - first);
      double weight = 0;
      for (const Target& target : pool) weight += target.weight;
      for (const Target& target : pool) shares_.push_back({row, target.weight / std::sqrt(weight)});
      first = end;
      ++row;
    }
  }
}

std::optional<LeastSquares::Evaluation> LeastSquares::evaluate(const Eigen::VectorXd& point) const {
  const Eigen::Index rows = shares_.back().row + 1;
  Evaluation at{point, Eigen::VectorXd::Zero(rows), RowMatrix::Zero(rows, point.size()), 0};
  std::size_t next = 0;
  const auto receive = [&](double time_value, std::span<const double> slopes) {
    const Target& target = targets_[next];
    const auto [row, factor] = shares_[next++];
    const auto [volatility, slope] = implied_by(target, time_value, 1e-3);
    at.misses[row] += factor * (volatility - target.volatility);
    at.jacobian.row(row).head(std::ssize(slopes)) +=
        factor * slope * Eigen::RowVectorXd::Map(slopes.data(), std::ssize(slopes));
  };
  if (!family_.price(point, targets_, true, receive)) return std::nullopt;
  const Eigen::VectorXd offset = point - penalty_.centre;
  at.cost = at.misses.squaredNorm() + offset.dot(penalty_.matrix * offset);
  if (!std::isfinite(at.cost)) return std::nullopt;
  return at;
}

Eigen::VectorXd LeastSquares::gradient(const Evaluation& at) const {
  return (at.jacobian.transpose() * at.misses) + (penalty_.matrix * (at.point - penalty_.centre));
}

Eigen::MatrixXd LeastSquares::normal_matrix(const Evaluation& at) const {
  constexpr Eigen::Index band = 64;
  Eigen::MatrixXd lower = penalty_.matrix;
  // An early expiry does not depend on the later coordinates, so each band of rows ends in zeros.
  for (Eigen::Index first = 0; first < at.jacobian.rows(); first += band) {
    const auto rows = at.jacobian.middleRows(first, std::min(band, at.jacobian.rows() - first));
    Eigen::Index width = rows.cols();
    while (width > 1 && rows.col(width - 1).isZero(0)) --width;
    lower.topLeftCorner(width, width)
        .selfadjointView<Eigen::Lower>()
        .rankUpdate(rows.leftCols(width).transpose());
  }
  return lower.selfadjointView<Eigen::Lower>();
}

std::optional<LeastSquares::Evaluation> LeastSquares::minimise(const Eigen::VectorXd& start,
                                                               double tolerance) const {
  constexpr int most_trials = 150;
  constexpr double longest_step = 1.5;
  constexpr double negligible_cost = 1e-18;
  std::optional<Evaluation> best = evaluate(start);
  if (!best) return best;
  Eigen::MatrixXd normal = normal_matrix(*best);
  // The damping is in proportion to the cost (Yamashita and Fukushima, 2001), so it fades near a close fit.
  double damping = 0.01;
  for (int trial = 0; trial < most_trials && best->cost > negligible_cost; ++trial) {
    const Eigen::VectorXd slope = gradient(*best);
    Eigen::MatrixXd damped = normal;
    damped.diagonal().array() += damping * best->cost;
    const std::optional<Eigen::MatrixXd> step = solve_positive(damped, -slope);
    if (!step || step->cwiseAbs().maxCoeff() > longest_step) {
      damping *= 4;
      continue;
    }
    const Eigen::VectorXd move = step->col(0);
    const double expected = -move.dot((2 * slope) + (normal * move));
    if (expected < (tolerance * best->cost) + negligible_cost) break;
    std::optional<Evaluation> next = evaluate(best->point + move);
    const double gain = next ? (best->cost - next->cost) / expected : -1;
    if (gain < 0.25) damping = std::max(4 * damping, 1e-4);
    if (gain > 0.75) damping /= 5;
    if (next && gain > 0) {
      best = std::move(next);
      normal = normal_matrix(*best);
    }
  }
  return best;
}

std::optional<Eigen::MatrixXd> solve_positive(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right) {
  const Eigen::LLT<Eigen::MatrixXd> factors(matrix);
  if (factors.info() != Eigen::Success) return std::nullopt;
  return factors.solve(right);
}

std::vector<double> model_volatilities(const ModelFamily& family, const Eigen::VectorXd& point,
                                       std::span<const Target> targets) {
  std::vector<double> volatilities;
  const auto receive = [&](double time_value, std::span<const double> /*slopes*/) {
    volatilities.push_back(
        implied_by(targets[volatilities.size()], std::max(time_value, 0.0), 1e-9).volatility);
  };
  const auto is_finite = [](double volatility) { return std::isfinite(volatility); };
  require(family.price(point, targets, false, receive) && std::ranges::all_of(volatilities, is_finite),
          "the fitted model cannot price its quotes");
  return volatilities;
}

}  // namespace gridstride::finance::assets
