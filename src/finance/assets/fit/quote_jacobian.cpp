/// Differentiates a fit by its quotes. The gradient of the cost is zero at the fit and stays so, which by the
/// implicit function theorem fixes how the parameters move. The weights are held as they are.
#include "finance/assets/fit/quote_jacobian.hpp"

#include "core/require.hpp"
#include "finance/assets/fit/families.hpp"
#include "runtime/threads.hpp"

namespace gridstride::finance::assets {
namespace {

constexpr double spot_bump = 1e-4;

LeastSquares::Evaluation evaluated(const LeastSquares& problem, const Eigen::VectorXd& point) {
  std::optional<LeastSquares::Evaluation> at = problem.evaluate(point);
  if (!at) refuse("the model cannot price the quotes that it was fitted to");
  return std::move(*at);
}

std::vector<Target> targets_with_spot_moved(const EquityMarket& market, Asset asset,
                                            std::span<const SurfaceFit::Quote> quotes, double log_move) {
  asset.spot *= std::exp(log_move);
  return targets_of(Carry(market, asset, true), quotes);
}

/// Returns half the Hessian of the cost, by central differences of its gradient.
Eigen::MatrixXd whole_hessian(const LeastSquares& problem, const Eigen::VectorXd& point, int threads) {
  constexpr double bump = 1e-3;
  Eigen::MatrixXd hessian(point.size(), point.size());
  runtime::share_each(runtime::threads_or_cores(threads), point.size(), [&](std::int64_t k) {
    const Eigen::VectorXd move = bump * Eigen::VectorXd::Unit(point.size(), k);
    hessian.col(k) = (problem.gradient(evaluated(problem, point + move)) -
                      problem.gradient(evaluated(problem, point - move))) /
                     (2 * bump);
  });
  return (hessian + hessian.transpose()) / 2;
}

/// What QuoteJacobian::add() needs.
struct Response {
  std::unique_ptr<ModelFamily> family;
  AssetDynamics dynamics;
  /// The positions among the fit's quotes of those that have a weight, and each one's share of its row.
  std::vector<std::size_t> positions{};
  std::vector<LeastSquares::Share> shares{};
  /// It has the derivative of each coordinate (a column) by the market's side of each row of the fit.
  Eigen::MatrixXd by_row{};

  void add(std::span<const double> by_parameter, std::span<double> by_quote) const {
    const Eigen::VectorXd by_coordinate = family->pull_back(dynamics, by_parameter);
    // A trade does not depend on the slices after its expiry.
    Eigen::Index used = by_coordinate.size();
    while (used > 1 && by_coordinate[used - 1] == 0) --used;
    const Eigen::VectorXd rows = by_row.leftCols(used) * by_coordinate.head(used);
    for (std::size_t k = 0; k < positions.size(); ++k)
      by_quote[positions[k]] += shares[k].factor * rows[shares[k].row];
  }
};

}  // namespace

QuoteJacobian quote_jacobian(const EquityMarket& market, const Asset& asset, int threads) {
  if (!asset.fit) refuse("the asset was not fitted to quotes");
  const auto response = std::make_shared<Response>(family_of(asset.dynamics), asset.dynamics);
  const ModelFamily& family = *response->family;
  std::vector<SurfaceFit::Quote> quotes;
  for (std::size_t k = 0; k < asset.fit->quotes.size(); ++k) {
    if (!(asset.fit->quotes[k].weight > 0)) continue;
    response->positions.push_back(k);
    quotes.push_back(asset.fit->quotes[k]);
  }
  require(!quotes.empty(), "the asset's fit has no quote with a weight above zero");
  const auto targets = [&](double log_move) {
    return targets_with_spot_moved(market, asset, quotes, log_move);
  };
  const LeastSquares problem(family, targets(0));
  const Eigen::VectorXd point = family.point_of(asset.dynamics);
  const LeastSquares::Evaluation at = evaluated(problem, point);
  const Eigen::MatrixXd normal = problem.normal_matrix(at);

  // A local volatility misses by so little that Gauss and Newton's matrix is its Hessian. The others do not.
  const bool fits_closely = std::holds_alternative<LocalVolatility>(asset.dynamics);
  const Eigen::MatrixXd across = at.jacobian.transpose();
  std::optional<Eigen::MatrixXd> moves;
  if (!fits_closely) moves = solve_positive(whole_hessian(problem, point, threads), across);
  if (!moves) moves = solve_positive(normal, across);
  if (!moves) refuse("the quotes do not determine the model, so it has no risk to them");
  response->by_row = moves->transpose();
  response->shares = problem.shares();

  // A move of the spot changes the model's volatility at each strike, as if the quote had moved the other
  // way.
  const std::vector up = model_volatilities(family, point, targets(spot_bump));
  const std::vector down = model_volatilities(family, point, targets(-spot_bump));
  // It also changes their derivatives, which matters as far as the model misses. These moves do the same.
  Eigen::VectorXd for_misses = Eigen::VectorXd::Zero(at.misses.size());
  if (!fits_closely) {
    const RowMatrix change = evaluated(LeastSquares(family, targets(-spot_bump)), point).jacobian -
                             evaluated(LeastSquares(family, targets(spot_bump)), point).jacobian;
    const Eigen::VectorXd pull = change.transpose() * at.misses / (2 * spot_bump);
    if (const auto move = solve_positive(normal, pull)) for_misses = at.jacobian * move->col(0);
  }
  std::vector<double> by_log_spot(asset.fit->quotes.size());
  for (std::size_t k = 0; k < quotes.size(); ++k) {
    const auto [row, factor] = response->shares[k];
    by_log_spot[response->positions[k]] =
        ((down[k] - up[k]) / (2 * spot_bump)) + (for_misses[row] * factor / quotes[k].weight);
  }
  return {[response](auto by_parameter, auto by_quote) { response->add(by_parameter, by_quote); },
          std::move(by_log_spot)};
}

}  // namespace gridstride::finance::assets
