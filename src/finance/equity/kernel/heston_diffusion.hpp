/// Advances a path of Heston's (1993) model by Andersen's (2008) quadratic-exponential step, and carries
/// forward with it what the Greeks by v0, kappa, theta, xi and rho need.
#pragma once

#include "finance/equity/kernel/heston_step.hpp"

namespace gridstride::finance::equity {

/// How the Greeks by the variance's four parameters are found. Unless there are none, rho's is pathwise.
enum class VarianceGreeks : std::uint8_t { none, pathwise, differences };

template <class Lane, VarianceGreeks method>
class HestonDiffusion : public Diffusion<Lane, method == VarianceGreeks::none ? 0 : 5,
                                         method == VarianceGreeks::differences ? companion_count : 0> {
  enum Parameter : std::uint8_t { v0, kappa, theta, xi, rho };
  static constexpr bool pathwise = method == VarianceGreeks::pathwise;
  static constexpr bool differences = method == VarianceGreeks::differences;

 public:
  using Real = RealOf<Lane>;
  static constexpr int factors = 2;

  struct Constants {
    HestonStep<Real> step;
    std::array<VarianceStep<Real>, companion_count> companions;
  };

  /// `side` says which of Program::bumps the companions take.
  GS_INLINE HestonDiffusion(const Program<Real>& program, int side) : variance_(program.v0) {
    GS_UNROLL
    for (int k = 0; k < rho; ++k) variance_by_[k] = Lane(differences ? program.v0 : 0);
    variance_by_[v0] = Lane(differences ? program.bumps[side].v0 : 1);
  }

  /// Returns the constants of an event's steps.
  GS_INLINE static Constants constants(const Program<Real>& program, int event, int side) {
    Constants found{program.steps[event].heston, {}};
    if constexpr (differences) {
      // A companion shares the path's own constants where its parameter leaves them alone, to save registers.
      const CompanionSteps<Real> moved = program.companion_steps[(2 * event) + side];
      found.companions = {found.step.variance, moved.kappa, found.step.variance, moved.xi};
      found.companions[kappa].xi = found.step.variance.xi;
      found.companions[theta].inflow = moved.theta.inflow;
      found.companions[theta].twice_spread_base = moved.theta.twice_spread_base;
      found.companions[theta].switch_level = moved.theta.switch_level;
    }
    return found;
  }

  GS_INLINE void advance(const Constants& constants, const Lane* normals, bool in_first_period) {
    const HestonStep<Real>& step = constants.step;
    Shocks<Lane> shocks(normals, step.root_residual);
    // Where companions are needed, some path of a tile is nearly always in the exponential branch.
    if constexpr (!differences) {
      if (!Lanes<Lane>::any_greater(Lane(step.variance.switch_level), variance_))
        return advance_path<false>(step, shocks, in_first_period);
    }
    shocks.add_exponential();
    advance_path<true>(step, shocks, in_first_period);
    if constexpr (differences) {
      GS_UNROLL
      for (int k = 0; k < companion_count; ++k) {
        const Transition<Lane, true> next(constants.companions[k], variance_by_[k], shocks);
        add_step(by_parameter + k, step, next, shocks, in_first_period);
        variance_by_[k] = next.after;
      }
    }
  }

 private:
  /// Adds a step to the log price of the path itself or of a companion.
  template <bool mixed>
  GS_INLINE void add_step(int component, const HestonStep<Real>& step, const Transition<Lane, mixed>& next,
                          const Shocks<Lane>& shocks, bool in_first_period) {
    this->log_ratio[component] +=
        mul_add(next.root_both, shocks.spot, mul_add(-step.residual / 2, next.both, next.growth));
    if (!in_first_period) return;
    this->noise[component] = mul_add(next.root_both, shocks.spot, this->noise[component]);
    this->noise_variance[component] = mul_add(step.residual, next.both, this->noise_variance[component]);
  }

  template <bool mixed>
  GS_INLINE void advance_path(const HestonStep<Real>& step, const Shocks<Lane>& shocks,
                              bool in_first_period) {
    const Transition<Lane, mixed> next(step.variance, variance_, shocks);
    add_step(itself, step, next, shocks, in_first_period);
    if constexpr (method != VarianceGreeks::none) {
      // These are the derivatives by `both` of the spot's independent noise, and of that less half its
      // variance.
      const Lane noise_by_both = Lane(Real(0.5)) * shocks.spot * Lanes<Lane>::reciprocal(next.root_both);
      const Lane step_by_both = noise_by_both - Lane(step.residual / 2);
      const TransitionPartials<Lane> partials = partials_of(step.variance, next, shocks, step_by_both);
      differentiate_by_rho(step, next.both, next.root_both * shocks.spot, partials, in_first_period);
      if constexpr (pathwise) {
        const std::array<Lane, rho> next_by = differentiate(step, partials, step_by_both);
        if (in_first_period) differentiate_noise(step, next_by, noise_by_both);
        variance_by_ = next_by;
      }
    }
    variance_ = next.after;
  }

  /// The variance does not depend on rho. `noise` is the spot's independent noise in this step.
  GS_INLINE void differentiate_by_rho(const HestonStep<Real>& step, const Lane& both, const Lane& noise,
                                      const TransitionPartials<Lane>& partials, bool in_first_period) {
    constexpr int k = by_parameter + int{rho};
    this->log_ratio[k] = mul_add(
        step.leverage_by_rho, partials.growth_by_leverage,
        mul_add(step.log_root_residual_by_rho, mul_add(-step.residual, both, noise), this->log_ratio[k]));
    if (!in_first_period) return;
    this->noise[k] = mul_add(step.log_root_residual_by_rho, noise, this->noise[k]);
    this->noise_variance[k] =
        mul_add(2 * step.residual * step.log_root_residual_by_rho, both, this->noise_variance[k]);
  }

  /// Updates the derivatives of the log price by the variance's parameters, and returns the next variance's.
  GS_INLINE std::array<Lane, rho> differentiate(const HestonStep<Real>& step,
                                                const TransitionPartials<Lane>& next,
                                                const Lane& step_by_both) {
    const Lane mean_by_kappa = mul_add(step.decay_by_kappa, variance_, Lane(step.inflow_by_kappa));
    const Lane spread_by_kappa =
        mul_add(step.spread_slope_by_kappa, variance_, Lane(step.spread_base_by_kappa));
    // Adds a result's derivatives to `sums`. `direct` is its explicit derivative by the starting variance.
    const auto carry = [&](const Partials<Lane>& result, const Lane& direct,
                           std::array<Lane, rho> sums) GS_INLINE_LAMBDA {
      const Lane by_variance =
          mul_add(step.variance.decay, result.by_mean,
                  mul_add(step.variance.twice_spread_slope / 2, result.by_spread, direct));
      sums[kappa] =
          mul_add(mean_by_kappa, result.by_mean, mul_add(spread_by_kappa, result.by_spread, sums[kappa]));
      sums[theta] = mul_add(step.inflow_by_theta, result.by_mean,
                            mul_add(step.spread_base_by_theta, result.by_spread, sums[theta]));
      sums[xi] += result.by_xi;
      GS_UNROLL
      for (int k = 0; k < rho; ++k) sums[k] = mul_add(by_variance, variance_by_[k], sums[k]);
      return sums;
    };
    Lane* by = &this->log_ratio[by_parameter];
    const auto grown = carry(next.growth, step_by_both,
                             {by[v0], mul_add(step.leverage_by_kappa, next.growth_by_leverage, by[kappa]),
                              by[theta], mul_add(step.leverage_by_xi, next.growth_by_leverage, by[xi])});
    GS_UNROLL
    for (int k = 0; k < rho; ++k) by[k] = grown[k];
    const Lane nothing(Real(-0.0));  // a compiler may drop -0.0 from a sum, but not +0.0
    return carry(next.after, nothing, {nothing, nothing, nothing, nothing});
  }

  GS_INLINE void differentiate_noise(const HestonStep<Real>& step, const std::array<Lane, rho>& next_by,
                                     const Lane& noise_by_both) {
    GS_UNROLL
    for (int k = 0; k < rho; ++k) {
      const Lane both_by = variance_by_[k] + next_by[k];
      const int component = by_parameter + k;
      this->noise[component] = mul_add(noise_by_both, both_by, this->noise[component]);
      this->noise_variance[component] = mul_add(step.residual, both_by, this->noise_variance[component]);
    }
  }

  Lane variance_;
  /// The derivatives of the variance by v0, kappa, theta and xi, or else the variances of their companions.
  std::array<Lane, rho> variance_by_;
};

}  // namespace gridstride::finance::equity
