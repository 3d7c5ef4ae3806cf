/// Advances a path of Heston's (1993) model by Andersen's (2008) quadratic-exponential step, and carries the
/// pathwise derivatives by v0, kappa, theta, xi and rho forward with it.
#pragma once

#include "finance/equity/kernel/heston_step.hpp"

namespace gridstride::finance::equity {

/// Without `differentiated`, the compiler drops the derivatives of a Transition as dead code.
template <class Lane, bool differentiated>
class HestonDiffusion : public Diffusion<Lane, differentiated ? 5 : 0> {
  enum Parameter : std::uint8_t { v0, kappa, theta, xi, rho };

 public:
  using Real = RealOf<Lane>;
  static constexpr int factors = 2;

  GS_INLINE explicit HestonDiffusion(const Program<Real>& program) : variance_(program.v0) {
    variance_by_[v0] = Lane(1);
  }

  GS_INLINE static HestonStep<Real> of(const Step<Real>& step) { return step.heston; }

  GS_INLINE void advance(const HestonStep<Real>& step, const Lane* normals, bool in_first_period) {
    const Transition<Lane> next = transition(step, variance_, normals);
    const Residual<Lane>& residual = next.residual;
    this->log_ratio[itself] += mul_add(residual.deviation, normals[1],
                                       mul_add(-step.residual / 2, residual.both, next.growth.value));
    std::array<Lane, rho> next_by = variance_by_;
    if constexpr (differentiated) next_by = differentiate(step, next);
    if (in_first_period) {
      this->noise[itself] = mul_add(residual.deviation, normals[1], this->noise[itself]);
      this->noise_variance[itself] = mul_add(step.residual, residual.both, this->noise_variance[itself]);
      const Lane noise_by_variance = mul_add(Real(0.5), residual.slope, Lane(Real(0.5)));
      GS_UNROLL
      for (int k = 0; k < this->parameters; ++k) {
        const Lane change = k == rho ? Lane(step.residual_by_rho) * residual.both
                                     : Lane(step.residual) * (variance_by_[k % rho] + next_by[k % rho]);
        this->noise[by_parameter + k] = mul_add(noise_by_variance, change, this->noise[by_parameter + k]);
        this->noise_variance[by_parameter + k] += change;
      }
    }
    variance_ = next.variance.value;
    variance_by_ = next_by;
  }

 private:
  /// Updates the derivatives of the log price for one step, and returns those of the next variance.
  GS_INLINE std::array<Lane, rho> differentiate(const HestonStep<Real>& step, const Transition<Lane>& next) {
    const Lane mean_by_kappa = mul_add(step.decay_by_kappa, variance_, Lane(step.inflow_by_kappa));
    const Lane spread_by_kappa =
        mul_add(step.spread_slope_by_kappa, variance_, Lane(step.spread_base_by_kappa));
    // Adds a result's derivatives to `sums`. `direct` is its explicit derivative by the starting variance.
    const auto carry = [&](const StepResult<Lane>& result, const Lane& direct,
                           std::array<Lane, rho> sums) GS_INLINE_LAMBDA {
      const Lane by_variance =
          mul_add(step.decay, result.by_mean, mul_add(step.spread_slope, result.by_spread, direct));
      sums[kappa] =
          mul_add(mean_by_kappa, result.by_mean, mul_add(spread_by_kappa, result.by_spread, sums[kappa]));
      sums[theta] = mul_add(step.inflow_by_theta, result.by_mean,
                            mul_add(step.spread_base_by_theta, result.by_spread, sums[theta]));
      sums[xi] += result.by_xi;
      GS_UNROLL
      for (int k = 0; k < rho; ++k) sums[k] = mul_add(by_variance, variance_by_[k], sums[k]);
      return sums;
    };
    const Residual<Lane>& residual = next.residual;
    Lane* by = &this->log_ratio[by_parameter];
    const auto grown = carry(next.growth, Lane(step.residual / 2) * residual.slope,
                             {by[v0], mul_add(step.leverage_by_kappa, next.growth_by_leverage, by[kappa]),
                              by[theta], mul_add(step.leverage_by_xi, next.growth_by_leverage, by[xi])});
    GS_UNROLL
    for (int k = 0; k < rho; ++k) by[k] = grown[k];
    by[rho] = mul_add(step.leverage_by_rho, next.growth_by_leverage,
                      mul_add(step.residual_by_rho / 2, residual.slope * residual.both, by[rho]));
    const Lane nothing(Real(-0.0));  // a compiler may drop -0.0 from a sum, but not +0.0
    return carry(next.variance, nothing, {nothing, nothing, nothing, nothing});
  }

  Lane variance_;
  /// The derivatives of the variance by v0, kappa, theta and xi. The variance does not depend on rho.
  std::array<Lane, rho> variance_by_ = zeros<Lane, rho>();
};

}  // namespace gridstride::finance::equity
