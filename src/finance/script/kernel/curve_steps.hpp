/// The routines that step the LIBOR market model, with their adjoints. rates/kernel/step.hpp explains the
/// step.
#pragma once

#include <numbers>

#include "core/loads_ahead.hpp"
#include "finance/script/kernel/path.hpp"

namespace gridstride::finance::script {

/// With a `fixed_factors` of 0, the sums for each factor are in memory.
template <int fixed_factors, class Lane, class Sink>
class CurveStepper {
  using Real = RealOf<Lane>;
  using L = Lanes<Lane>;
  using Sums = std::conditional_t<fixed_factors == 0, Column<Lane>, std::array<Lane, fixed_factors>>;
  static constexpr Real ln2 = std::numbers::ln2_v<Real>;
  static constexpr int together = 4;
  static constexpr int loads_ahead = sizeof(Real) == 4 ? 4 : 2;

 public:
  GS_INLINE CurveStepper(const Path<Lane, Sink>& path, const CurveStep& step)
      : path_(path),
        shape_(path.program.curve.shape),
        step_(step),
        table_(path.program.look_ups),
        memory_(path.reserved()),
        adjoints_(memory_.from(shape_.to_adjoint)) {}

  GS_INLINE void start() const {
    Lane bond(1);
    store_bond(step_.first_bond, bond);
    GS_NO_UNROLL
    for (int i = 0; i < shape_.forwards; ++i) {
      settle(i, Lane(read_only(table_ + shape_.states_today + i)), bond);
      if (shape_.has_adjoint) memory_[shape_.state_adjoints + i] = Lane(0);
    }
  }

  GS_INLINE void reverse_start() const {
    Lane later(0);
    GS_NO_UNROLL
    for (int i = shape_.forwards - 1; i >= 0; --i)
      path_.sum(by_state(i, loaded(i), later) * Lane(-std::numbers::log2e_v<Real>), shape_.deltas + i);
  }

  GS_INLINE void advance(const Lane& factor) const {
    Sums drifts = sums(0);
    Sums corrections = sums(1);
    const Lane root(static_cast<Real>(1.2011224087864498));  // the square root of log2(e)
    for (int k = 0; k < shape_.factors && fixed_factors == 0; ++k)
      drifts[k] = path_.memory[step_.draws + k] * root;
    GS_UNROLL
    for (int k = 0; k < fixed_factors; ++k) {
      if (k < shape_.factors) drifts[k] = path_.memory[step_.draws + k] * root;
    }
    Lane bond = memory_[step_.first_bond];
    int i = step_.first;
    GS_NO_UNROLL
    for (; i + together <= shape_.forwards; i += together)
      advance<together>(i, factor, drifts, corrections, bond);
    GS_NO_UNROLL
    for (; i < shape_.forwards; ++i) advance<1>(i, factor, drifts, corrections, bond);
    if (!shape_.has_adjoint) return;
    each_factor([&](int k) GS_INLINE_LAMBDA {
      memory_[step_.sums + (2 * k)] = drifts[k];
      memory_[step_.sums + (2 * k) + 1] = corrections[k];
    });
  }

  /// Walks from the last forward to the first, taking each one's terms back out of the sums. It returns the
  /// derivative by the factor.
  [[nodiscard]] GS_INLINE Lane reverse(const Lane& factor) const {
    Sums drifts = sums(0);
    Sums corrections = sums(1);
    Sums by_drifts = sums(2);
    Sums by_corrections = sums(3);
    each_factor([&](int k) GS_INLINE_LAMBDA {
      drifts[k] = memory_[step_.sums + (2 * k)];
      corrections[k] = memory_[step_.sums + (2 * k) + 1];
    });
    Lane later(0);
    Lane by_factor(0);
    const auto load = [&](int n) GS_INLINE_LAMBDA { return loaded(shape_.forwards - 1 - n); };
    with_loads_ahead<loads_ahead>(
        shape_.forwards - step_.first, load, [&](int n, const Loaded& own) GS_INLINE_LAMBDA {
          const int i = shape_.forwards - 1 - n;
          const Lane plain_scale(read_only(table_ + step_.scales + i));
          const Lane scale = plain_scale * factor;
          const Lane half = scale * Lane(Real(-0.5));
          const Lane weight = drift_weight(own.before);
          const Lane drift = project_then_add(drifts, i, -scale * weight);
          Lane adjoint = by_state(i, own, later);
          Lane by_scale(0);
          Lane by_weight(0);
          if (shape_.corrected) {
            const Lane predicted = drift_weight(L::fma(-scale, drift + half, own.before));
            const Lane correction = project_then_add(corrections, i, scale * (weight - predicted));
            const Lane by_change = add_then_project(by_corrections, i, adjoint * half);
            by_scale = L::fma(by_change, predicted - weight, adjoint * correction * Lane(Real(-0.5)));
            by_weight = -by_change * scale;
            adjoint = L::fma(-by_weight, weight_slope(predicted), adjoint);
          }
          const Lane by_term = add_then_project(by_drifts, i, -adjoint * scale);
          by_scale = L::fma(by_term, weight, L::fma(adjoint, scale - drift, by_scale));
          memory_[shape_.state_adjoints + i] =
              L::fma(L::fma(by_term, scale, by_weight), weight_slope(weight), adjoint);
          by_factor = L::fma(by_scale, plain_scale, by_factor);
          if (!shape_.has_vegas) return;
          const int vega_factor = step_.vega_factor + (i == step_.first ? 1 : 0);
          const Lane vega = by_scale * (shape_.smile ? scale : Lane(read_only(table_ + vega_factor)));
          path_.sum(vega, step_.vega_outputs + i);
          if (shape_.smile) path_.sum(vega, shape_.by_forward + i);
        });
    adjoints_[step_.first_bond] += later / L::max(memory_[step_.first_bond], Lane(Real(1e-30)));
    return by_factor;
  }

 private:
  /// This is what the reverse sweep reads for one forward.
  struct Loaded {
    Lane before;
    Lane after;
    Lane by_after;
    Lane bond;
    Lane by_bond;
  };

  GS_INLINE static Lane drift_weight(const Lane& state) {
    return L::reciprocal(exp2_bounded(state) + Lane(1));
  }
  GS_INLINE static Lane weight_slope(const Lane& weight) {
    return weight * L::fma(weight, Lane(ln2), Lane(-ln2));
  }

  template <class Body>
  GS_INLINE void each_factor(const Body& body) const {
    GS_UNROLL
    for (int k = 0; k < fixed_factors; ++k) body(k);
    for (int k = 0; fixed_factors == 0 && k < shape_.factors; ++k) body(k);
  }

  /// Returns one of four sets of sums, at zero.
  [[nodiscard]] GS_INLINE Sums sums(int number) const {
    Sums found;
    if constexpr (fixed_factors == 0) found = memory_.from(shape_.spare + (number * shape_.factors));
    each_factor([&](int k) GS_INLINE_LAMBDA { found[k] = Lane(0); });
    return found;
  }

  [[nodiscard]] GS_INLINE Lane loading(int i, int k) const {
    return Lane(fixed_factors == 1 ? 1
                                   : read_only(table_ + shape_.loadings + (i * shape_.padded_factors) + k));
  }
  /// These add a term times forward i's loadings to the sums, and return the product of the sums with the
  /// loadings.
  GS_INLINE Lane add_then_project(Sums& own, int i, const Lane& term) const {
    Lane product(0);
    each_factor([&](int k) GS_INLINE_LAMBDA {
      own[k] = L::fma(term, loading(i, k), own[k]);
      product = L::fma(loading(i, k), own[k], product);
    });
    return product;
  }
  GS_INLINE Lane project_then_add(Sums& own, int i, const Lane& term) const {
    Lane product(0);
    each_factor([&](int k) GS_INLINE_LAMBDA {
      product = L::fma(loading(i, k), own[k], product);
      own[k] = L::fma(term, loading(i, k), own[k]);
    });
    return product;
  }

  /// Steps some forwards a stage at a time, since each one's three exponentials must wait for each other.
  template <int count>
  GS_INLINE void advance(int first, const Lane& factor, Sums& drifts, Sums& corrections, Lane& bond) const {
    std::array<Lane, count> states;
    std::array<Lane, count> weights;
    const auto scale_of = [&](int k) GS_INLINE_LAMBDA {
      return Lane(read_only(table_ + step_.scales + first + k)) * factor;
    };
    GS_UNROLL
    for (int k = 0; k < count; ++k) states[k] = memory_[step_.before + first + k];
    GS_UNROLL
    for (int k = 0; k < count; ++k)
      weights[k] = on_gpu ? drift_weight(states[k]) : memory_[shape_.drift_weights + first + k];
    GS_UNROLL
    for (int k = 0; k < count; ++k) {
      const Lane scale = scale_of(k);
      const Lane drift = add_then_project(drifts, first + k, scale * weights[k]);
      states[k] = L::fma(-scale, mul_add(Real(-0.5), scale, drift), states[k]);
    }
    if (shape_.corrected) {
      GS_UNROLL
      for (int k = 0; k < count; ++k) weights[k] = drift_weight(states[k]) - weights[k];
      GS_UNROLL
      for (int k = 0; k < count; ++k) {
        const Lane scale = scale_of(k);
        states[k] = L::fma(scale * Lane(Real(-0.5)),
                           add_then_project(corrections, first + k, scale * weights[k]), states[k]);
      }
    }
    GS_UNROLL
    for (int k = 0; k < count; ++k) settle(first + k, states[k], bond);
  }

  GS_INLINE void store_bond(int address, const Lane& bond) const {
    memory_[address] = bond;
    if (shape_.has_adjoint) adjoints_[address] = Lane(0);
  }
  /// Stores forward i's new state, and takes `bond` on to the end of its period.
  GS_INLINE void settle(int i, const Lane& state, Lane& bond) const {
    memory_[step_.after + i] = state;
    const Lane odds = exp2_bounded(state);
    const Lane weight = L::reciprocal(odds + Lane(1));
    // A CPU keeps the weight for the next step, where a GPU is quicker to compute it again.
    if constexpr (!on_gpu) memory_[shape_.drift_weights + i] = weight;
    bond = bond * (Lane(read_only(table_ + shape_.discount_scales + i)) * (odds * weight));
    store_bond(step_.bonds + i, bond);
  }

  [[nodiscard]] GS_INLINE Loaded loaded(int i) const {
    return {memory_[step_.before + i], memory_[step_.after + i], memory_[shape_.state_adjoints + i],
            memory_[step_.bonds + i], adjoints_[step_.bonds + i]};
  }
  /// Returns the whole derivative by forward i's new state. `later` has that by the logarithm of all the
  /// later bonds, and gains this forward's bond.
  GS_INLINE Lane by_state(int i, const Loaded& own, Lane& later) const {
    later = L::fma(own.bond, own.by_bond, later);
    if (shape_.smile) path_.sum(later, shape_.by_forward + shape_.forwards + i);
    return L::fma(later * Lane(ln2), drift_weight(own.after), own.by_after);
  }

  const Path<Lane, Sink>& path_;
  CurveShape shape_;
  CurveStep step_;
  const Real* table_;
  Column<Lane> memory_;
  Column<Lane> adjoints_;
};

}  // namespace gridstride::finance::script
