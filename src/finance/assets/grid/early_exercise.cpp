#include "finance/assets/grid/early_exercise.hpp"

#include <map>
#include <numeric>

#include "finance/assets/grid/solver.hpp"
#include "finance/equity/grid/richardson.hpp"

namespace gridstride::finance::assets {
namespace grid {
namespace {

using equity::grid::richardson;

/// The solutions on three levels in a row.
struct Levels {
  Solution coarsest;
  Solution coarse;
  Solution fine;

  /// Gamma jumps at the boundary, so meshes that put the spot on different sides of it cannot be combined.
  [[nodiscard]] double combine(double on_coarse, double on_fine) const {
    return coarse.is_exercised || fine.is_exercised ? on_fine : richardson(on_coarse, on_fine);
  }
  [[nodiscard]] double value(double Solution::* member) const {
    return combine(coarse.*member, fine.*member);
  }
  [[nodiscard]] double error(double Solution::* member) const {
    return equity::grid::uncertainty_of(value(member), coarsest.*member, coarse.*member, fine.*member);
  }
};

/// Whether a finer mesh is not worth its time.
bool has_converged(const Problem& problem, const Levels& levels) {
  if (levels.coarse.is_exercised && levels.fine.is_exercised) return true;
  const double deviation = problem.deviation(problem.option.expiry);
  // Far prices and Greeks count as no less than a small share of those at the money.
  const double spread = problem.asset.spot * std::clamp(deviation, 1e-4, 1.0);
  const auto is_within = [&](double Solution::* member, double share, double least) {
    return levels.error(member) <= share * std::max(std::abs(levels.value(member)), least);
  };
  // No mesh resolves the gamma of so little noise.
  const bool is_certain = deviation < 1e-5;
  const double tolerance = problem.heston != nullptr ? 3e-4 : 5e-5;
  return is_within(&Solution::price, tolerance, 1e-3 * spread) &&
         is_within(&Solution::delta, 5 * tolerance, 1e-2) &&
         (is_certain || is_within(&Solution::gamma, 100 * tolerance, 0.02 / spread));
}

Levels solve_levels(const Problem& problem) {
  // A level is the last if it has this many nodes times stages, since the next would take about a second.
  constexpr double most_work = 1e7;
  const int last_level = problem.heston != nullptr ? 3 : 5;
  const auto on_level = [&](int level) { return solve(problem, make_mesh(problem, level)); };
  Levels levels{on_level(0), on_level(1), on_level(2)};
  for (int level = 3;
       level <= last_level && levels.fine.mesh.work() < most_work && !has_converged(problem, levels); ++level)
    levels = {std::move(levels.coarse), std::move(levels.fine), on_level(level)};
  return levels;
}

/// Adds the slopes by the growth until each cash dividend, which divides its drop.
void add_dividend_slopes(const Problem& problem, Slopes& slopes) {
  const std::vector<CashDividend>& dividends = problem.asset.dividends;
  // An escrow has the drops to come, and the pure spot lacks them all. Otherwise an offset lacks those paid.
  double by_drop = problem.carry.escrowed() ? -slopes.by_log_state / problem.carry.pure_spot()
                                            : -std::reduce(slopes.by_offset.begin(), slopes.by_offset.end());
  const auto count =
      problem.carry.escrowed() ? std::ssize(dividends) : problem.paid_by(problem.option.expiry);
  for (int k = 0; k < count; ++k) {
    by_drop += slopes.by_offset[k];
    slopes.by_log_growth.push_back({dividends[k].time, -problem.carry.drop(dividends[k]) * by_drop});
  }
}

/// Returns the extrapolated slopes, one for each time and in order.
std::vector<TimedSlope> combine_slopes(const Levels& levels, std::span<const TimedSlope> coarse,
                                       std::span<const TimedSlope> fine) {
  std::map<double, double> sums;
  for (const auto& [time, slope] : coarse) sums[time] += levels.combine(slope, 0);
  for (const auto& [time, slope] : fine) sums[time] += levels.combine(0, slope);
  std::vector<TimedSlope> slopes;
  for (const auto& [time, slope] : sums) {
    if (slope != 0) slopes.push_back({time, slope});
  }
  return slopes;
}

void add_greeks(const Problem& problem, const Levels& levels, Greeks greeks, GridValue& value) {
  Slopes coarse = slopes_of(problem, levels.coarse);
  Slopes fine = slopes_of(problem, levels.fine);
  add_dividend_slopes(problem, coarse);
  add_dividend_slopes(problem, fine);
  value.by_log_growth = combine_slopes(levels, coarse.by_log_growth, fine.by_log_growth);
  value.by_log_discount = combine_slopes(levels, coarse.by_log_discount, fine.by_log_discount);
  for (std::size_t k = 0; greeks == Greeks::all && k < problem.parameter_count(); ++k)
    value.by_parameter.push_back(levels.combine(coarse.by_parameter[k], fine.by_parameter[k]));

  value.delta = levels.value(&Solution::delta);
  // With no volatility, only a kink at the spot could bend the value.
  value.gamma = problem.deviation(problem.option.expiry) > 0 ? levels.value(&Solution::gamma) : 0;
  value.scaling_delta = problem.local != nullptr ? levels.combine(coarse.by_log_state, fine.by_log_state) /
                                                       problem.carry.pure_spot()
                                                 : value.delta;
  // The pricing equation gives the time decay, from today's rate and carry.
  constexpr double instant = 1e-6;
  const double rate = -log_discount(problem.market, instant) / instant;
  const double carry = problem.carry.log_growth(instant) / instant;
  value.theta = (rate * value.price) - (carry * problem.asset.spot * value.scaling_delta) -
                levels.value(&Solution::diffusion);
}

GridValue exercised_today(const Problem& problem, Greeks greeks) {
  const EarlyOption& option = problem.option;
  GridValue value{.price = std::max(option.sign * (problem.asset.spot - option.strike), 0.0)};
  if (greeks != Greeks::none && value.price > 0) value.delta = value.scaling_delta = option.sign;
  if (greeks == Greeks::all) value.by_parameter.resize(problem.parameter_count());
  return value;
}

}  // namespace
}  // namespace grid

bool suits_grid(const EquityMarket& /*market*/, const Asset& asset, const EarlyOption& option) {
  // Every date takes a few steps, and under Heston so many take several seconds.
  constexpr std::size_t most_heston_dates = 4000;
  return !std::holds_alternative<HestonVariance>(asset.dynamics) || option.dates.size() <= most_heston_dates;
}

GridValue value_on_grid(const EquityMarket& market, const Asset& asset, const EarlyOption& option,
                        Greeks greeks) {
  using grid::Solution;
  const grid::Problem problem(market, asset, option);
  GridValue today = grid::exercised_today(problem, greeks);
  if (option.expiry <= grid::same_time) return today;

  const grid::Levels levels = grid::solve_levels(problem);
  GridValue held{.price = std::max(levels.value(&Solution::price), 0.0),
                 .error = levels.error(&Solution::price)};
  // The solves along the variance ignore exercise, which leaves an error of first order after extrapolation.
  if (problem.heston != nullptr && problem.is_american()) held.error *= 2;
  const bool may_exercise = problem.is_american() || option.dates.front() <= grid::same_time;
  if (may_exercise && today.price > 0 && (levels.fine.is_exercised || held.price <= today.price)) {
    if (!levels.coarse.is_exercised) today.error = std::max(held.price + held.error - today.price, 0.0);
    return today;
  }
  if (greeks != Greeks::none) grid::add_greeks(problem, levels, greeks, held);
  return held;
}

}  // namespace gridstride::finance::assets
