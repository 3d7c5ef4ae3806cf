/// Simulates a market's assets. Given their correlated draws they are independent, so each goes through all
/// of its steps in turn, with its state in registers. A constant or a local volatility takes Euler's step in
/// the log price, which keeps the price's mean exact, and Heston takes Andersen's (2008).
#pragma once

#include "finance/assets/kernel/local_volatility.hpp"
#include "finance/equity/kernel/heston_step.hpp"

namespace gridstride::finance::assets {

/// Turns the independent draws of some steps into correlated ones. It fills `duals` too, unless that is null.
template <class Lane, class Real>
GS_OUTLINE void correlate(const ModelProgram<Real>& model, int steps, Column<Lane> draws,
                          Column<Lane> duals) {
  const int count = model.asset_count;
  for (int step = 0; step < steps && count > 1; ++step) {
    const Column<Lane> own = draws.from(step * model.draws.factors);
    const auto product = [&](const Real* row, int first, int end) GS_INLINE_LAMBDA {
      Lane sum(0);
      for (int j = first; j < end; ++j) sum = mul_add(row[j], own[j], sum);
      return sum;
    };
    for (int i = 0; i < count && duals.data != nullptr; ++i)
      duals[(step * model.draws.factors) + i] = product(model.dual + (i * count), i, count);
    for (int i = count - 1; i > 0; --i) own[i] = product(model.cholesky + (i * count), 0, i + 1);
  }
}

/// Returns the four normal draws of one of Philox's blocks.
template <class Lane>
GS_OUTLINE std::array<Lane, 4> normals_of_block(const Path<Lane>& path, int block) {
  using random::philox_tails;  // a SIMD lane finds its own by argument-dependent lookup
  std::array<Lane, 4> normals = philox_tails<Lane>(path.model.draws, path.paths, block);
  GS_UNROLL
  for (int k = 0; k < 4; ++k) normals[k] = random::normal_from_tail(normals[k]);
  return normals;
}

/// A part of one asset's path that is to be simulated.
template <class Lane>
struct Stretch {
  int first_step;
  int end_step;
  Lane x;
  Lane variance;
  /// These start with those of the first step, and count with this sign.
  Column<Lane> draws;
  RealOf<Lane> sign;
  Observations<Lane> observed;
};

/// If `taped`, it leaves what the adjoint needs, should the program have Greeks.
template <class Lane, Scope scope, bool taped>
class AssetPath {
  using L = Lanes<Lane>;
  using Real = RealOf<Lane>;

 public:
  GS_INLINE AssetPath(const Path<Lane>& path, const Scenario<Real>& scenario, const Stretch<Lane>& stretch)
      : path_(path),
        model_(path.model),
        scenario_(scenario),
        stretch_(stretch),
        row_(model_.assets[scenario.asset]),
        steps_(pinned(model_.steps + scenario.steps)),
        prices_(scope == Scope::retraced ? Series<Lane>(stretch.observed.price.values, 1)
                                         : stretch.observed.price.of(scenario.asset)),
        tapes_(taped && scope >= Scope::adjoint && path.program.greeks != Greeks::none),
        x_(stretch.x),
        variance_(stretch.variance),
        boundary_(stretch.first_step) {}

  GS_INLINE void run() {
    if constexpr (scope != Scope::retraced) {
      if (row_.kind == ModelKind::heston) return take_heston_steps();
    }
    take_euler_steps();
  }

 private:
  [[nodiscard]] GS_INLINE Lane draw(int step, int factor) const {
    return signed_draw(stretch_.draws[((step - stretch_.first_step) * model_.draws.factors) + factor]);
  }
  [[nodiscard]] GS_INLINE Lane signed_draw(const Lane& value) const {
    return taped ? value : Lane(stretch_.sign) * value;
  }

  GS_INLINE void pay_dividend(int segment, Real drop) {
    const Lane least(Real(1e-12));
    const Lane left = L::max(exp_bounded(x_) - Lane(drop), least);
    x_ = natural_log(left);
    if (tapes_)
      path_.drops()[segment] = L::if_greater(left, least, Lane(drop) * L::reciprocal(left), Lane(-1));
  }

  /// Goes into the segment that has step n, and returns it. `boundary_` is then where that or the stretch
  /// ends.
  GS_INLINE Segment<Real> enter_segment(int n) {
    const int index = model_.segment_of[(scenario_.asset * model_.step_count) + n];
    const Segment<Real> segment = model_.segments[index];
    boundary_ = segment.end_step < stretch_.end_step ? segment.end_step : stretch_.end_step;
    escrow_ = segment.escrow;
    if (scope != Scope::retraced && n == segment.first_step && segment.drop > 0)
      pay_dividend(index, segment.drop);
    return segment;
  }

  GS_INLINE void observe(const Step<Real>& step, const Lane& deviation) const {
    const Lane pure = exp_bounded(x_);
    const Lane whole = scope == Scope::retraced ? pure : pure + Lane(escrow_);
    prices_[step.date] = Lane(step.scale) * whole;
    if (scope == Scope::everything && model_.observes_deviations)
      stretch_.observed.deviation(step.date, scenario_.asset) = deviation * pure * L::reciprocal(whole);
  }

  /// Returns the draws of four steps from number n on, of which those past the stretch mean nothing.
  [[nodiscard]] GS_INLINE std::array<Lane, 4> four_draws(const Series<Lane>& draws, int n) const {
    std::array<Lane, 4> normals;
    if (scope == Scope::retraced || (taped && model_.streams_draws)) {
      normals = normals_of_block(path_, n / 4);
    } else {
      GS_UNROLL
      for (int k = 0; k < 4; ++k)
        normals[k] = signed_draw(draws[(n + k < stretch_.end_step ? n + k : n) - stretch_.first_step]);
    }
    return normals;
  }

  GS_INLINE void take_euler_steps() {
    const Series<Lane> tape(path_.tape(scenario_.asset), 1);
    const Series<Lane> draws(stretch_.draws.from(scenario_.asset), model_.draws.factors);
    Slice<Lane> slice;
    GS_NO_UNROLL
    for (int first = stretch_.first_step; first < stretch_.end_step; first += 4) {
      const std::array<Lane, 4> normals = four_draws(draws, first);
      const Step<Real>* steps = pinned(steps_ + first);
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
      for (int k = 0; k < 4; ++k) {
        const int n = first + k;
        if (n == boundary_) [[unlikely]] {
          if (n == stretch_.end_step) return;
          slice = Slice<Lane>(model_, enter_segment(n));
        }
        const Step<Real> step = steps[k];
        if (tapes_) tape[n] = x_;
        const Lane deviation = slice.at(x_).volatility * Lane(step.root_length);
        x_ = mul_add(deviation, mul_add(Real(-0.5), deviation, normals[k]), x_);
        if (scope == Scope::retraced || step.date >= 0) observe(step, deviation);
      }
    }
  }

  GS_INLINE void take_heston_steps() {
    Lane score(0);
    Lane noise(0);
    const auto dual = [&](int n, int asset)
                          GS_INLINE_LAMBDA { return path_.duals()[(n * model_.draws.factors) + asset]; };
    GS_NO_UNROLL
    for (int n = stretch_.first_step; n < stretch_.end_step; ++n) {
      if (n == boundary_) enter_segment(n);
      const Step<Real> step = steps_[n];
      const VarianceRow<Real> row = model_.variance_rows[scenario_.variance_rows + step.length_kind];
      Lane shared = draw(n, scenario_.asset);
      if (!taped && scenario_.shift != 0)
        shared = mul_add(scenario_.shift, dual(n, scenario_.partner), shared);
      const Lane own = draw(n, row_.own_factor);
      const auto of_price = [&](const Lane& correlated) GS_INLINE_LAMBDA {
        return mul_add(scenario_.upright, correlated, Lane(-scenario_.lean) * own);
      };
      const std::array normals{mul_add(scenario_.lean, shared, Lane(scenario_.upright) * own),
                               of_price(shared)};
      equity::Shocks<Lane> shocks(normals.data(), row.root_residual);
      shocks.add_exponential();
      const equity::Transition<Lane, true> next(row.step, variance_, shocks);
      x_ += mul_add(next.root_both, shocks.spot, mul_add(-row.residual / 2, next.both, next.growth));
      variance_ = next.after;
      // The first period's noise that is the price's own can take up a move of its start.
      if (tapes_ && n < row_.first_period) {
        score = mul_add(Lane(row.root_residual) * next.root_both, of_price(dual(n, scenario_.asset)), score);
        noise = mul_add(row.residual, next.both, noise);
      }
      if (step.date < 0) continue;
      observe(step, next.root_both * Lane(step.root_length / std::numbers::sqrt2_v<Real>));
      if (model_.observes_variances) stretch_.observed.variance(step.date, scenario_.asset) = variance_;
    }
    if (tapes_) path_.scores()[scenario_.asset] = score * L::reciprocal(L::max(noise, Lane(Real(1e-12))));
  }

  const Path<Lane>& path_;
  const ModelProgram<Real>& model_;
  const Scenario<Real> scenario_;
  const Stretch<Lane>& stretch_;
  const AssetRow<Real> row_;
  const Step<Real>* steps_;
  Series<Lane> prices_;
  bool tapes_;
  Lane x_;
  Lane variance_;
  int boundary_;
  Real escrow_ = 0;
};

template <Scope scope, bool taped, class Lane, class Real>
GS_OUTLINE void advance(const Path<Lane>& path, const Scenario<Real>& scenario,
                        const Stretch<Lane>& stretch) {
  AssetPath<Lane, scope, taped>(path, scenario, stretch).run();
}

/// Simulates one asset from today to the last date.
template <Scope scope, bool taped, class Lane, class Real>
GS_INLINE void run_scenario(const Path<Lane>& path, const Scenario<Real>& scenario) {
  const Observations<Lane> observed = path.observed();
  const Level<Real> today = path.model.levels[scenario.asset];
  observed.price(0, scenario.asset) = Lane(today.scale + today.escrow);
  if (path.model.observes_variances) observed.variance(0, scenario.asset) = Lane(scenario.v0);
  advance<scope, taped>(
      path, scenario,
      Stretch<Lane>{0, path.model.step_count, Lane(0), Lane(scenario.v0), path.draws(), 1, observed});
}

template <Scope scope, class Lane>
GS_INLINE void simulate_market(const Path<Lane>& path) {
  if (scope == Scope::retraced) return run_scenario<scope, true>(path, path.model.scenarios[0]);
  if (!path.model.streams_draws) random::fill_normals(path.model.draws, path.paths, path.draws());
  correlate(path.model, path.model.step_count, path.draws(),
            path.program.greeks == Greeks::none ? Column<Lane>{nullptr} : path.duals());
  GS_NO_UNROLL
  for (int asset = 0; asset < path.model.asset_count; ++asset)
    run_scenario<scope, true>(path, path.model.scenarios[asset]);
}

/// Other paths, which branch off this one at a date and go on to a later one.
template <class Lane>
class InnerPaths {
  using Real = RealOf<Lane>;

 public:
  GS_INLINE InnerPaths(const Path<Lane>& path, const Stage<Real>& from, const Stage<Real>& to)
      : path_(path), from_(from), end_step_(to.point) {}

  /// Makes the draws of an antithetic pair. They come from far beyond the outer path's own in its sequence.
  GS_INLINE void draw(int pair) const {
    const ModelProgram<Real>& model = path_.model;
    const int steps = end_step_ - from_.point;
    const unsigned first_block =
        (1U << 30U) + (((static_cast<unsigned>(pair) * model.step_count) + from_.point) *
                       divide_up(model.draws.factors, 4));
    GS_NO_UNROLL
    for (int block = 0; 4 * block < steps * model.draws.factors; ++block) {
      const std::array<Lane, 4> normals = normals_of_block(path_, static_cast<int>(first_block + block));
      GS_UNROLL
      for (int k = 0; k < 4; ++k) draws()[(4 * block) + k] = normals[k];
    }
    correlate(model, steps, draws(), Column<Lane>{nullptr});
  }

  /// Takes one asset to the later date, on the pair's first path or with a `sign` of -1 on its second.
  GS_INLINE void run(int asset, Real sign) const {
    using L = Lanes<Lane>;
    const Observations<Lane> outer = path_.observed();
    const Level<Real> level = path_.model.levels[(from_.date * path_.model.asset_count) + asset];
    const Lane pure = (outer.price(from_.date, asset) - Lane(level.escrow)) * Lane(1 / level.scale);
    const Lane variance =
        path_.model.assets[asset].kind == ModelKind::heston ? outer.variance(from_.date, asset) : Lane(0);
    advance<Scope::everything, false>(
        path_, path_.model.scenarios[asset],
        Stretch<Lane>{from_.point, end_step_, natural_log(L::max(pure, Lane(Real(1e-12)))), variance, draws(),
                      sign, observed()});
  }

  /// Whatever date is asked for, these are the values where the inner path ended.
  [[nodiscard]] GS_INLINE Observations<Lane> observed() const {
    const Column<Lane> state = path_.memory.from(path_.program.memory.inner_state);
    const int count = path_.model.asset_count;
    return {{state, 0}, {state.from(count), 0}, {state.from(2 * count), 0}};
  }

 private:
  [[nodiscard]] GS_INLINE Column<Lane> draws() const {
    return path_.memory.from(path_.program.memory.inner_draws);
  }

  const Path<Lane>& path_;
  Stage<Real> from_;
  int end_step_;
};

}  // namespace gridstride::finance::assets
