#include "finance/rates/shock_directions.hpp"

#include <algorithm>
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
  for (int i = 0; i < swap.last(); ++i) {
    discount /= 1 + (model.accruals[i] * model.forwards[i]);
    const double weight = discount * model.accruals[i] * model.level(i);
    const double along = i - swap.first;
    for (int draw = 0; draw < count; ++draw) {
      const int step = place.point + (draw / model.draws());
      const int factor = draw % model.draws();
      if (factor == model.factors) continue;
      const double shock = weight * timeline.volatility(model, step, i) *
                           std::sqrt(timeline.lengths()[step]) *
                           factors.loadings[(i * model.factors) + factor];
      moves[((along < 0 ? earlier : level) * count) + draw] += shock;
      if (along < 0) continue;
      moves[(tilt * count) + draw] += along * shock;
      moves[(bend * count) + draw] += along * along * shock;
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
