/// Takes the seeds back through each asset's steps, and adds up the derivatives by the model's inputs.
///
/// Second derivatives come from the same pass, by Glasserman's (2003, section 7.3) mixed estimator: a
/// pathwise delta times a likelihood ratio. A move of an asset's start is taken up by its draws in the first
/// period, so that nothing observed changes, and the ratio is that of those draws' densities.
#pragma once

#include "core/gaussian.hpp"
#include "finance/assets/kernel/local_volatility.hpp"

namespace gridstride::finance::assets {

/// Sets the score of an asset that takes Euler's steps. It returns how the move and the change of draws
/// together alter the derivative of x, at the end of the first period, by its start.
template <class Lane, class Real = RealOf<Lane>>
GS_INLINE Lane score_euler_steps(const Path<Lane>& path, int asset) {
  using L = Lanes<Lane>;
  const ModelProgram<Real>& model = path.model;
  const AssetRow<Real> row = model.assets[asset];
  Lane tangent(1);
  Lane bend(0);
  Lane total(0);
  Real left = 1;  // of the move, which each step takes up in proportion to its length
  GS_NO_UNROLL
  for (int n = 0; n < model.first_period; ++n) {
    LocalValue<Lane> local{Lane(row.volatility), Lane(0), Lane(0)};
    if (row.kind == ModelKind::local) {
      const Slice<Lane> slice(model, model.segments[model.segment_of[(asset * model.step_count) + n]]);
      local = slice.at(path.tape(asset)[n]);
    }
    const Lane root_length(model.steps[n].root_length);
    const Real share = model.steps[n].root_length * model.steps[n].root_length * model.per_first_period;
    const Lane deviation = local.volatility * root_length;
    const Lane slope = local.slope * root_length;
    const int place = (n * model.draws.factors) + asset;
    const Lane by_deviation = path.draws()[place] - deviation;
    const Lane growth = mul_add(slope, by_deviation, Lane(1));
    const Lane push =
        L::if_greater(local.volatility, Lane(Real(1e-6)), Lane(share) * tangent * L::reciprocal(deviation));
    total = mul_add(push, mul_add(growth, path.duals()[place], -slope), total);
    const Lane moved = Lane(left) * tangent;
    const Lane change = mul_add(local.curvature * root_length, moved * by_deviation,
                                -slope * mul_add(push, growth, slope * moved));
    bend = mul_add(bend, growth, tangent * change);
    tangent = tangent * growth;
    left -= share;
  }
  path.scores()[asset] = total;
  return bend;
}

template <class Lane, class Sink>
class AssetAdjoint {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  /// `node_sums` must be zero, and is left so.
  GS_INLINE AssetAdjoint(const Path<Lane>& path, int asset, Column<Lane> node_sums, Sink& sink)
      : path_(path),
        model_(path.model),
        asset_(asset),
        row_(model_.assets[asset]),
        all_(path.program.greeks == Greeks::all),
        node_sums_(node_sums),
        sink_(sink) {}

  GS_INLINE void run(const Lane& present) {
    const Lane bend = row_.kind == ModelKind::heston ? Lane(0) : score_euler_steps(path_, asset_);
    GS_NO_UNROLL
    for (int index = row_.end_segment - 1; index >= row_.first_segment; --index) reverse_segment(index);
    const Column<Lane> scores = path_.scores();
    // A direct derivative by the start meets the score twice: once for each order of the two derivatives.
    const Lane direct = path_.start_seeds()[asset_];
    by_x_ += direct;
    scores[model_.asset_count + asset_] = by_x_ + direct;
    add_outputs(sink_, row_.output,
                std::array{by_x_, path_.seeds()(0, asset_), present * scores[asset_], by_volatility_});
    if (model_.observes_deviations) add_outputs(sink_, row_.output + direct_by_start, std::array{direct});
    if (row_.kind == ModelKind::local)
      add_outputs(sink_, model_.gamma_outputs + (asset_ * (model_.asset_count + 1)),
                  std::array{bend * by_x_later_});
    if (all_ && row_.kind != ModelKind::heston) add_correlation_risk();
  }

 private:
  /// What the reverse of a step reads from the path's memory.
  struct Loaded {
    Lane x;
    Lane normal;
    Lane seed;
  };

  GS_INLINE void reverse_segment(int index) {
    const Segment<Real> segment = model_.segments[index];
    const Slice<Lane> slice(model_, segment);
    const Column<Lane> tape = path_.tape(asset_);
    const bool euler = row_.kind != ModelKind::heston;
    std::array<Lane, segment_sums> sums{Lane(0), Lane(0), Lane(0), Lane(0)};
    const int last = segment.end_step - 1;
    const auto load = [&](int back) GS_INLINE_LAMBDA {
      const int n = last - back;
      const int date = model_.steps[n].date;
      return Loaded{euler ? tape[n] : Lane(0), path_.draws()[(n * model_.draws.factors) + asset_],
                    date >= 0 ? path_.seeds()(date, asset_) : Lane(0)};
    };
    const auto reverse = [&](int back, const Loaded& loaded) GS_INLINE_LAMBDA {
      const int n = last - back;
      const Step<Real> step = model_.steps[n];
      if (L::any_greater(L::abs(loaded.seed), Lane(0))) take_seed(segment, step, loaded.seed, sums);
      const Lane by_deviation = take_deviation_seed(step.date, sums);
      if (n + 1 == model_.first_period) by_x_later_ = by_x_;
      if (euler) reverse_euler_step(slice, step, loaded, by_deviation, tape[n]);
    };
    with_loads_ahead(0, segment.end_step - segment.first_step, load, reverse);
    if (segment.drop > 0) {
      const Lane ratio = path_.drops()[index];
      sums[by_log_drop] = -by_x_ * L::max(ratio, Lane(0));
      by_x_ = mul_add(by_x_, ratio, by_x_);
    }
    add_outputs(sink_, segment.output, sums);
    if (all_ && segment.node_output >= 0) flush_nodes(node_sums_, segment.node_output, sink_);
  }

  GS_INLINE void take_seed(const Segment<Real>& segment, const Step<Real>& step, const Lane& seed,
                           std::array<Lane, segment_sums>& sums) {
    const Lane whole = seed * path_.observed().price(step.date, asset_);
    const Lane escrowed = seed * Lane(model_.levels[(step.date * model_.asset_count) + asset_].escrow);
    by_x_ += whole - escrowed;
    sums[by_growth] += whole;
    sums[by_growth_timed] = mul_add(step.time - segment.first_time, whole, sums[by_growth_timed]);
    sums[by_log_escrow] += escrowed;
  }

  /// Returns the derivative by the standard deviation of x over the step that ends on the date. That of the
  /// log price is smaller by the escrow's share of the price.
  GS_INLINE Lane take_deviation_seed(int date, std::array<Lane, segment_sums>& sums) {
    if (!model_.observes_deviations || date < 0) return Lane(0);
    const Lane seed = path_.deviation_seeds()(date, asset_);
    const Lane escrow(model_.levels[(date * model_.asset_count) + asset_].escrow);
    const Lane escrowed = seed * escrow * L::reciprocal(path_.observed().price(date, asset_));
    const Lane through_share = escrowed * path_.observed().deviation(date, asset_);
    by_x_ += through_share;
    sums[by_log_escrow] -= through_share;
    return seed - escrowed;
  }

  GS_INLINE void reverse_euler_step(const Slice<Lane>& slice, const Step<Real>& step, const Loaded& loaded,
                                    const Lane& seed, Lane& by_draw) {
    const bool local = row_.kind == ModelKind::local;
    const LocalValue<Lane> value =
        local ? slice.at(loaded.x) : LocalValue<Lane>{Lane(row_.volatility), Lane(0), Lane(0)};
    const Lane deviation = value.volatility * Lane(step.root_length);
    const Lane by_deviation = mul_add(by_x_, loaded.normal - deviation, seed);
    if (model_.asset_count > 1) by_draw = by_x_ * deviation;
    const Lane by_local = by_deviation * Lane(step.root_length);
    by_volatility_ += by_local;
    by_x_ = mul_add(by_local, value.slope, by_x_);
    if (local && all_) slice.add_to_nodes(loaded.x, by_local, node_sums_);
  }

  /// A rise in this asset's correlation with another adds the other's duals to this one's draws.
  GS_INLINE void add_correlation_risk() {
    const Column<Lane> by_draw = path_.tape(asset_);
    GS_NO_UNROLL
    for (int other = 0; other < model_.asset_count; ++other) {
      if (other == asset_) continue;
      const Column<Lane> duals = path_.duals().from(other);
      Lane sum(0);
      for (int n = 0; n < model_.step_count; ++n)
        sum = mul_add(by_draw[n], duals[n * model_.draws.factors], sum);
      add_outputs(sink_, model_.correlation_outputs + (asset_ * model_.asset_count) + other, std::array{sum});
    }
  }

  const Path<Lane>& path_;
  const ModelProgram<Real>& model_;
  int asset_;
  const AssetRow<Real> row_;
  bool all_;
  Column<Lane> node_sums_;
  Sink& sink_;
  Lane by_x_{0};
  /// This is `by_x_` at the end of the first period.
  Lane by_x_later_{0};
  Lane by_volatility_{0};
};

template <class Lane, class Sink>
GS_OUTLINE void reverse_market(const Path<Lane>& path, const Lane& present, Column<Lane> node_sums,
                               Sink& sink) {
  const int count = path.model.asset_count;
  GS_NO_UNROLL
  for (int asset = 0; asset < count; ++asset)
    AssetAdjoint<Lane, Sink>(path, asset, node_sums, sink).run(present);
  const Column<Lane> scores = path.scores();
  GS_NO_UNROLL
  for (int pair = 0; pair < count * count; ++pair)
    add_outputs(sink, path.model.gamma_outputs + pair,
                std::array{scores[count + (pair / count)] * scores[pair % count]});
}

}  // namespace gridstride::finance::assets
