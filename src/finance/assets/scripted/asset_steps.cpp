#include "finance/assets/scripted/asset_steps.hpp"

#include "finance/assets/market.hpp"
#include "finance/equity/kernel/heston_step.hpp"

namespace gridstride::finance::assets {
namespace {

using script::Op;
using script::Value;

template <bool mixed>
std::array<Value, 4> heston_transition(const VarianceRow<Value>& row, const Value& variance,
                                       const std::array<Value, 2>& normals) {
  equity::Shocks<Value> shocks(normals.data(), row.root_residual);
  if (mixed) shocks.add_exponential();
  const equity::Transition<Value, mixed> next(row.step, variance, shocks);
  return {fma(next.root_both, shocks.spot, fma(-row.residual / 2, next.both, next.growth)), next.after,
          next.both, next.root_both};
}

}  // namespace

AssetSteps::AssetSteps(script::Graph& graph, const SteppedMarket& stepped, const ModelTables<double>& tables,
                       StepConstants& constants, int place, Greeks greeks)
    : graph_(graph),
      stepped_(stepped),
      tables_(tables),
      constants_(constants),
      place_(place),
      row_(tables.assets[place]),
      all_greeks_(greeks == Greeks::all) {
  constexpr double least_to_retrace = 1e-3;
  const Asset& asset = stepped.asset(place);
  by_price_today = graph.input(row_.output + assets::by_price_today);
  price_today = tie(graph.constant(asset.spot), by_price_today, 1);
  by_start = graph.input(row_.output + assets::by_start);
  x_ = tie(graph.constant(0), by_start, 1);
  if (const auto* constant = std::get_if<ConstantVolatility>(&asset.dynamics)) {
    constant_volatility_ = graph.constant(constant->volatility);
    if (all_greeks_) by_volatility_ = graph.input(row_.output + by_volatility);
    retraces_ = constant->volatility > least_to_retrace;
  } else if (const auto* local = std::get_if<LocalVolatility>(&asset.dynamics)) {
    for (const LocalVolatility::Slice& slice : local->slices)
      retraces_ = retraces_ && std::ranges::min(slice.volatilities) > least_to_retrace;
  } else {
    variance_ = constants.first_variance(place);
  }
}

void AssetSteps::enter_segment(int n) {
  const Segment<double>& segment =
      tables_.segments[tables_.segment_of[(place_ * stepped_.timeline.steps()) + n]];
  if (n != segment.first_step) return;
  for (int k = 0; k < segment_sums; ++k) by_segment_.at(k) = graph_.input(segment.output + k);
  escrow_ = segment.escrow > 0 ? graph_.constant(segment.escrow) : 0;
  if (segment.node_output >= 0) {
    const SliceRow<double>& row = tables_.slices[segment.slice];
    slice_ = {graph_.add_look_up(row.intercepts), graph_.constant(segment.per_spacing),
              graph_.constant(segment.offset)};
    graph_.add_look_up(row.slopes);
    graph_.add_look_up(row.curvatures);
    if (all_greeks_) graph_.node_inputs(stepped_.local_assets_before(place_), segment.node_output);
  }
  if (segment.drop > 0) {
    const Value drop = graph_.constant(segment.drop);
    x_ = natural_log(maximum(exp_bounded(x_) - tie(drop, by_segment_[by_log_drop], drop), 1e-12));
  }
}

Value AssetSteps::euler_step(int n, const Value& normal, const Value& dual) {
  Value volatility = tie(constant_volatility_, by_volatility_, 1);
  Value slope = 0;
  Value curvature = 0;
  if (row_.kind == ModelKind::local) {
    const Value place =
        minimum(maximum(fma(slice_.per_spacing, frozen(x_), slice_.offset), 0), node_count - 1);
    const auto look_up = [&](int row) { return graph_.add(Op::look_up, place, row, slice_.table); };
    const Value by_place = look_up(1);
    volatility = fma(by_place, place, look_up(0));
    if (graph_.has_adjoint()) {
      const Value per_x = select(place, slice_.per_spacing, 0);
      slope = by_place * per_x;
      if (n < row_.first_period) curvature = look_up(2) * per_x * per_x;
      volatility = tie(volatility, x_, slope);
      if (all_greeks_) volatility = tally(volatility, place, stepped_.local_assets_before(place_));
    }
  }
  const Value root_length = constants_.at(place_, n).root_length;
  deviation_ = volatility * root_length;
  const Value deviation = frozen(deviation_);
  const Value before = x_;
  x_ = fma(deviation, fma(-0.5, deviation, normal), frozen(before));
  if (!graph_.has_adjoint()) return normal;

  if (n < row_.first_period)
    add_to_score(n, frozen(volatility), slope, curvature, frozen(root_length), normal, dual);
  const Value by_deviation = retraces_
                                 ? fma(taped(x_) - frozen(before), reciprocal(deviation), -0.5 * deviation)
                                 : normal - deviation;
  x_ = tie(tie(x_, before, 1), deviation_, by_deviation);
  return by_deviation + deviation;
}

void AssetSteps::finish_euler_step(int n, const Value& by_correlations) {
  x_ = tie(x_, by_correlations, deviation_);
  if (n + 1 == row_.first_period && row_.kind == ModelKind::local)
    x_ = tie(x_, graph_.input(tables_.layout.gammas + (place_ * (stepped_.asset_count() + 1))), bend_);
}

void AssetSteps::add_to_score(int n, const Value& volatility, const Value& slope, const Value& curvature,
                              const Value& root_length, const Value& normal, const Value& dual) {
  const double share = stepped_.timeline.length(n) * row_.per_first_period;
  const Value deviation = volatility * root_length;
  const Value per_deviation = select(greater(volatility, 1e-6), reciprocal(deviation), 0);
  const Value step_slope = slope * root_length;
  const Value growth = fma(step_slope, normal - deviation, 1);
  const Value push = graph_.constant(share) * tangent_ * per_deviation;
  score = fma(push, fma(growth, dual, -step_slope), score);
  const Value moved = graph_.constant(left_) * tangent_;
  const Value change = fma(curvature * root_length, moved * (normal - deviation),
                           -step_slope * fma(push, growth, step_slope * moved));
  bend_ = fma(bend_, growth, tangent_ * change);
  tangent_ = tangent_ * growth;
  left_ -= share;
}

void AssetSteps::heston_step(int n, const Value& normal, const Value& own_normal, const Value& dual,
                             const Value& by_correlations) {
  const StepValues step = constants_.at(place_, n);
  const auto of_price = [&](const Value& correlated) {
    return fma(step.upright, correlated, -step.lean * own_normal);
  };
  const Value shared = tie(normal, by_correlations, 1);
  const std::array normals{fma(step.lean, shared, step.upright * own_normal), of_price(shared)};
  // Whatever its scenarios do to it, a variance this far from zero never takes the exponential branch.
  const HestonVariance& model = *stepped_.heston(place_);
  const bool mixed = model.xi * model.xi > 2 * model.kappa * model.theta;
  const auto [change, after, both, root_both] =
      (mixed ? heston_transition<true> : heston_transition<false>)(step.row, variance_, normals);
  x_ += change;
  variance_ = after;
  if (!graph_.has_adjoint() || n >= row_.first_period) return;
  score = frozen(fma(step.row.root_residual * root_both, of_price(dual), score));
  noise_ = frozen(fma(step.row.residual, both, noise_));
  if (n + 1 == row_.first_period) score = score * reciprocal(maximum(noise_, 1e-12));
}

Value AssetSteps::price(int n, const Level<double>& level) {
  const double time = tables_.back_steps[(place_ * stepped_.timeline.steps()) + n].time;
  const Value whole = exp_bounded(x_) + tie(escrow_, by_segment_[by_log_escrow], escrow_);
  const Value scale = graph_.constant(level.scale);
  return tie(tie(scale, by_segment_[by_growth], scale), by_segment_[by_growth_timed],
             graph_.constant(level.scale * time)) *
         whole;
}

}  // namespace gridstride::finance::assets
