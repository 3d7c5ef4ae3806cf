/// Takes the seeds back through each asset's steps, and adds up the derivatives by the model's inputs.
///
/// Second derivatives come from the same pass, by Glasserman's (2003, section 7.3) mixed estimator: a
/// pathwise delta times a likelihood ratio. A move of an asset's start is taken up by its draws in the first
/// period, so that nothing observed changes, and the ratio is that of those draws' densities.
#pragma once

#include "core/gaussian.hpp"
#include "finance/assets/kernel/local_volatility.hpp"

namespace gridstride::finance::assets {

template <Scope scope, class Lane, class Sink>
class AssetAdjoint {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;
  static constexpr bool retraced = scope == Scope::retraced;

 public:
  /// `node_sums` must be zero, and is left so.
  GS_INLINE AssetAdjoint(const Path<Lane>& path, int asset, Lane* node_sums, Sink& sink)
      : path_(path),
        model_(path.model),
        asset_(asset),
        row_(model_.assets[asset]),
        steps_(pinned(model_.back_steps + (asset * model_.step_count))),
        prices_(path.observed().price.values.from(asset), retraced ? 1 : model_.asset_count),
        seeds_(path.seeds().values.from(asset), retraced ? 1 : model_.asset_count),
        tape_(path.tape(asset), 1),
        draws_(path.draws().from(asset), model_.draws.factors),
        euler_(retraced || row_.kind != ModelKind::heston),
        by_nodes_(retraced || (row_.kind == ModelKind::local && path.program.greeks == Greeks::all)),
        node_sums_(node_sums),
        sink_(sink) {}

  GS_INLINE void run(const Lane& present) {
    const Lane bend = euler_ ? score_euler_steps() : Lane(0);
    const Lane by_price = seeds_[0];
    seeds_[0] = Lane(0);
    if (retraced) {
      x_after_ = x_at(model_.step_count);
      price_after_ = prices_[model_.step_count];
    }
    GS_NO_UNROLL
    for (int index = row_.end_segment - 1; index >= row_.first_segment; --index) reverse_segment(index);
    const Column<Lane> scores = path_.scores();
    // A direct derivative by the start meets the score twice: once for each order of the two derivatives.
    const Lane direct = path_.start_seeds()[asset_];
    by_x_ += direct;
    scores[model_.asset_count + asset_] = by_x_ + direct;
    add_outputs(sink_, row_.output, std::array{by_x_, by_price, present * scores[asset_], by_volatility_});
    if (model_.observes_deviations) add_outputs(sink_, row_.output + direct_by_start, std::array{direct});
    if (row_.kind == ModelKind::local)
      add_outputs(sink_, model_.gamma_outputs + (asset_ * (model_.asset_count + 1)),
                  std::array{bend * by_x_later_});
    if (!retraced && euler_ && path_.program.greeks == Greeks::all) add_correlation_risk();
  }

 private:
  /// What the reverse of a step reads from memory. `start` is x, or in a retraced path the price.
  struct Loaded {
    BackStep<Real> step;
    Lane start;
    Lane normal;
    Lane seed;
    Lane price;
  };

  /// Returns x at a point. Only a retraced path has it at the last.
  [[nodiscard]] GS_INLINE Lane x_at(int point) const {
    if (!retraced) return tape_[point];
    if (point == 0) return Lane(0);
    const Step<Real> step = model_.steps[point - 1];
    return natural_log(prices_[point] * Lane(Lanes<Real>::reciprocal(step.scale)));
  }

  /// Sets the asset's score. It returns how the move and the change of draws together alter the derivative of
  /// x, at the end of the first period, by its start.
  [[nodiscard]] GS_INLINE Lane score_euler_steps() const {
    Lane tangent(1);
    Lane bend(0);
    Lane total(0);
    Real left = 1;  // of the move, which each step takes up in proportion to its length
    GS_NO_UNROLL
    for (int n = 0; n < row_.first_period; ++n) {
      const Slice<Lane> slice(model_, model_.segments[model_.segment_of[(asset_ * model_.step_count) + n]]);
      const Lane x = x_at(n);
      const LocalValue<Lane> local = slice.at(x);
      const Lane root_length(steps_[n].root_length);
      const Real share = steps_[n].root_length * steps_[n].root_length * row_.per_first_period;
      const Lane deviation = local.volatility * root_length;
      const Lane per_deviation = L::if_greater(local.volatility, Lane(Real(1e-6)), L::reciprocal(deviation));
      const Lane slope = local.slope * root_length;
      const int place = (n * model_.draws.factors) + asset_;
      const Lane normal = retraced ? mul_add(x_at(n + 1) - x, per_deviation, Lane(Real(0.5)) * deviation)
                                   : path_.draws()[place];
      const Lane growth = mul_add(slope, normal - deviation, Lane(1));
      const Lane push = Lane(share) * tangent * per_deviation;
      total = mul_add(push, mul_add(growth, retraced ? normal : path_.duals()[place], -slope), total);
      const Lane moved = Lane(left) * tangent;
      const Lane change = mul_add(slice.curvature_at(x) * root_length, moved * (normal - deviation),
                                  -slope * mul_add(push, growth, slope * moved));
      bend = mul_add(bend, growth, tangent * change);
      tangent = tangent * growth;
      left -= share;
    }
    path_.scores()[asset_] = total;
    return bend;
  }

  [[nodiscard]] GS_INLINE Loaded load(int n) const {
    Loaded loaded{steps_[n], Lane(0), Lane(0), Lane(0), Lane(0)};
    if (retraced) {
      loaded.step.date = n + 1;
      loaded.start = prices_[n];
    } else if (euler_) {
      loaded.start = tape_[n];
      loaded.normal = draws_[n];
    }
    if ((path_.seeded & (1U << static_cast<unsigned>(loaded.step.date >> model_.date_shift))) != 0) {
      loaded.seed = seeds_[loaded.step.date];
      if (!retraced) loaded.price = prices_[loaded.step.date];
    }
    return loaded;
  }

  GS_INLINE void reverse_segment(int index) {
    const Segment<Real> segment = model_.segments[index];
    const Slice<Lane> slice(model_, segment);
    std::array<Lane, segment_sums> sums{Lane(0), Lane(0), Lane(0), Lane(0)};
    const int last = segment.end_step - 1;
    const auto reverse = [&](int back, const Loaded& loaded) GS_INLINE_LAMBDA {
      take_seed(segment, loaded, sums);
      const Lane by_deviation = take_deviation_seed(loaded.step.date, sums);
      if (last - back + 1 == row_.first_period) by_x_later_ = by_x_;
      if (euler_) reverse_euler_step(slice, last - back, loaded, by_deviation);
    };
    with_loads_ahead<4>(
        segment.end_step - segment.first_step, [&](int back) GS_INLINE_LAMBDA { return load(last - back); },
        reverse);
    if (!retraced && segment.drop > 0) {
      const Lane ratio = path_.drops()[index];
      sums[by_log_drop] = -by_x_ * L::max(ratio, Lane(0));
      by_x_ = mul_add(by_x_, ratio, by_x_);
    }
    add_outputs(sink_, segment.output, sums);
    if (by_nodes_ && segment.node_output >= 0) flush_nodes(node_sums_, segment.node_output, sink_);
  }

  GS_INLINE void take_seed(const Segment<Real>& segment, const Loaded& loaded,
                           std::array<Lane, segment_sums>& sums) {
    if constexpr (std::is_floating_point_v<Lane>) {
      if (loaded.seed != 0) seeds_[loaded.step.date] = 0;
    } else {
      seeds_[loaded.step.date] = Lane(0);
    }
    const Lane whole = loaded.seed * (retraced ? price_after_ : loaded.price);
    by_x_ += whole;
    sums[by_growth] += whole;
    sums[by_growth_timed] = mul_add(loaded.step.time, whole, sums[by_growth_timed]);
    if (retraced || segment.escrow == 0) return;
    const Lane escrowed =
        loaded.seed * Lane(model_.levels[(loaded.step.date * model_.asset_count) + asset_].escrow);
    by_x_ -= escrowed;
    sums[by_log_escrow] += escrowed;
  }

  /// Returns the derivative by the standard deviation of x over the step that ends on the date. That of the
  /// log price is smaller by the escrow's share of the price.
  GS_INLINE Lane take_deviation_seed(int date, std::array<Lane, segment_sums>& sums) {
    if (scope != Scope::everything || !model_.observes_deviations || date == 0) return Lane(0);
    const Lane seed = path_.deviation_seeds()(date, asset_);
    const Lane escrow(model_.levels[(date * model_.asset_count) + asset_].escrow);
    const Lane escrowed = seed * escrow * L::reciprocal(path_.observed().price(date, asset_));
    const Lane through_share = escrowed * path_.observed().deviation(date, asset_);
    by_x_ += through_share;
    sums[by_log_escrow] -= through_share;
    return seed - escrowed;
  }

  /// `seed` is the derivative by the step's deviation where that is observed.
  GS_INLINE void reverse_euler_step(const Slice<Lane>& slice, int n, const Loaded& loaded, const Lane& seed) {
    const Lane root_length(loaded.step.root_length);
    const Lane x = retraced ? natural_log(loaded.start * Lane(loaded.step.per_start_scale)) : loaded.start;
    const LocalValue<Lane> local = slice.at(x);
    const Lane deviation = local.volatility * root_length;
    Lane by_local;
    if constexpr (retraced) {
      by_local = by_x_ * mul_add(x_after_ - x, L::reciprocal(local.volatility),
                                 Lane(Real(-0.5)) * deviation * root_length);
      x_after_ = x;
      price_after_ = loaded.start;
    } else {
      by_local = mul_add(by_x_, loaded.normal - deviation, seed) * root_length;
      by_volatility_ += by_local;
      if (model_.asset_count > 1) tape_[n] = by_x_ * deviation;
    }
    by_x_ = mul_add(by_local, local.slope, by_x_);
    if (by_nodes_) slice.add_to_nodes(x, by_local, node_sums_);
  }

  /// A rise in this asset's correlation with another adds the other's duals to this one's draws.
  GS_INLINE void add_correlation_risk() {
    GS_NO_UNROLL
    for (int other = 0; other < model_.asset_count; ++other) {
      if (other == asset_) continue;
      const Series<Lane> duals(path_.duals().from(other), model_.draws.factors);
      Lane sum(0);
      for (int n = 0; n < model_.step_count; ++n) sum = mul_add(tape_[n], duals[n], sum);
      add_outputs(sink_, model_.correlation_outputs + (asset_ * model_.asset_count) + other, std::array{sum});
    }
  }

  const Path<Lane>& path_;
  const ModelProgram<Real>& model_;
  int asset_;
  const AssetRow<Real> row_;
  const BackStep<Real>* steps_;
  Series<Lane> prices_;
  Series<Lane> seeds_;
  Series<Lane> tape_;
  Series<Lane> draws_;
  bool euler_;
  bool by_nodes_;
  Lane* node_sums_;
  Sink& sink_;
  Lane by_x_{0};
  /// This is `by_x_` at the end of the first period.
  Lane by_x_later_{0};
  Lane by_volatility_{0};
  /// A retraced path keeps these from the end of the step that it will reverse next.
  Lane x_after_{0};
  Lane price_after_{0};
};

template <Scope scope, class Lane, class Sink>
GS_OUTLINE void reverse_market(const Path<Lane>& path, const Lane& present, Lane* node_sums, Sink& sink) {
  const int count = scope == Scope::retraced ? 1 : path.model.asset_count;
  GS_NO_UNROLL
  for (int asset = 0; asset < count; ++asset)
    AssetAdjoint<scope, Lane, Sink>(path, asset, node_sums, sink).run(present);
  const Column<Lane> scores = path.scores();
  GS_NO_UNROLL
  for (int pair = 0; pair < count * count; ++pair)
    add_outputs(sink, path.model.gamma_outputs + pair,
                std::array{scores[count + (pair / count)] * scores[pair % count]});
}

}  // namespace gridstride::finance::assets
