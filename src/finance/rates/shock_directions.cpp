#include "finance/rates/shock_directions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace gridstride::finance::rates {

namespace {

enum Move : std::uint8_t { level, variance, tilt, earlier, bend, move_count };

/// Returns how far each draw takes each Move, indexed by [move][draw].
std::vector<double> moves_by_draw(const Model& model, const Factors& factors, const Timeline& timeline,
                                  const StagePlace& place, const GridCashFlows& swap) {
  const int count = (place.end - place.point) * model.draws();
  std::vector<double> moves(static_cast<std::size_t>(move_count) * count);
  for (int draw = model.factors; model.random_variance && draw < count; draw += model.draws())
    moves[(variance * count) + draw] = std::sqrt(timeline.lengths()[place.point + (draw / model.draws())]);
  double discount = 1;
  std::vector<double> weights(swap.last());
  for (int i = 0; i < swap.last(); ++i) {
    discount /= 1 + (model.accruals[i] * model.forwards[i]);
    weights[i] = discount * model.accruals[i] * model.level(i);
  }
  std::vector<double> shocks(weights.size());
  for (int step = place.point; step < place.end; ++step) {
    const int first = timeline.first_moving(step);
    const double root = std::sqrt(timeline.lengths()[step]);
    for (int i = first; i < swap.last(); ++i)
      shocks[i] = weights[i] * root * timeline.volatility(model, step, i);
    for (int factor = 0; factor < model.factors; ++factor) {
      std::array<double, move_count> sums{};
      const auto shock_of = [&](int i) { return shocks[i] * factors.loadings[(i * model.factors) + factor]; };
      for (int i = first; i < swap.first; ++i) sums[earlier] += shock_of(i);
      for (int i = std::max(first, swap.first); i < swap.last(); ++i) {
        const double along = i - swap.first;
        sums[level] += shock_of(i);
        sums[tilt] += along * shock_of(i);
        sums[bend] += along * along * shock_of(i);
      }
      const int draw = ((step - place.point) * model.draws()) + factor;
      for (const Move move : {level, tilt, earlier, bend}) moves[(move * count) + draw] = sums[move];
    }
  }
  return moves;
}

}  // namespace

std::vector<double> shock_directions(const Model& model, const Factors& factors, const Timeline& timeline,
                                     const StagePlace& place, const GridCashFlows& swap) {
  std::vector<double> moves = moves_by_draw(model, factors, timeline, place, swap);
  const std::size_t count = moves.size() / move_count;
  const std::size_t most = count * std::min(shock_count, model.draws());
  // This is the Gram-Schmidt process. It drops a move that adds nothing to the ones before.
  std::vector<double> directions;
  const auto dot = [&](const double* a, const double* b) { return std::inner_product(a, a + count, b, 0.0); };
  for (int move = 0; move < move_count && directions.size() < most; ++move) {
    double* rest = &moves[move * count];
    const double whole = dot(rest, rest);
    for (std::size_t start = 0; start < directions.size(); start += count) {
      const double overlap = dot(rest, &directions[start]);
      for (std::size_t k = 0; k < count; ++k) rest[k] -= overlap * directions[start + k];
    }
    const double left = dot(rest, rest);
    for (std::size_t k = 0; k < count && left > 1e-12 * whole; ++k)
      directions.push_back(rest[k] / std::sqrt(left));
  }
  return directions;
}

}  // namespace gridstride::finance::rates
