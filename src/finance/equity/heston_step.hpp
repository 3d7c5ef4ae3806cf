/// Andersen's quadratic-exponential step with his martingale correction, arranged so that nothing is divided
/// by xi or lost to cancellation where the variance is large against it.
#pragma once

#include "finance/equity/diffusion.hpp"

namespace gridstride::finance::equity {

/// Something that a step makes, and its derivatives by the mean and spread of the next variance and by xi.
template <class Lane>
struct StepResult {
  Lane value;
  Lane by_mean;
  Lane by_spread;
  Lane by_xi;
};

template <class Lane>
struct Transition {
  StepResult<Lane> variance;
  /// What the variance's surprise adds to the logarithm of the price. Its exponential has the mean 1.
  StepResult<Lane> leap;
  Lane leap_by_leverage;
};

/// -(log(1 - y) + y) / 2. The Timeline's steps keep |y| below 1/4, and usually below 1/50.
template <class Lane>
GS_INLINE Lane half_log_excess(const Lane& y) {
  return y * y * polynomial(y, 1.0 / 12, 1.0 / 10, 1.0 / 8, 1.0 / 6, 1.0 / 4);
}

/// The next variance is (sqrt(c) + xi sqrt(a) z)², with c and a set by its two moments.
template <class Lane, class Real>
GS_INLINE Transition<Lane> quadratic_step(const Lane& mean, const Lane& spread, Real xi, Real leverage,
                                          const Lane& z) {
  using L = Lanes<Lane>;
  const Lane c = L::sqrt(mul_add(-xi * xi, spread, mean * mean));
  const Lane a = spread * L::reciprocal(mean + c);
  const Lane product = a * c;
  const Lane root = L::sqrt(product);
  const Lane xi_a = Lane(xi) * a;
  const Lane chi = mul_add(z, z, Lane(-1));
  const Lane surprise = mul_add(root, z + z, xi_a * chi);

  const Lane y = Lane(2 * leverage) * xi_a;
  const Lane stretch = L::reciprocal(Lane(1) - y);
  const Lane convexity = Lane(2 * leverage * leverage) * stretch;
  const Lane correction = mul_add(convexity, product, half_log_excess(y));

  // Both results depend on the inputs only through `product` and `xi_a`.
  const Lane half_over_c = L::reciprocal(c + c);
  const Lane product_by_a = mul_add(-xi, xi_a, c);
  const auto chain = [&](const Lane& value, const Lane& by_product, const Lane& by_xi_a) {
    const Lane by_spread = mul_add(by_product, product_by_a, Lane(xi) * by_xi_a) * half_over_c;
    return StepResult<Lane>{value, a * mul_add(Real(-2), by_spread, by_product), by_spread,
                            a * mul_add(xi_a + xi_a, by_spread - by_product, by_xi_a)};
  };
  const Lane surprise_by_product = z * L::reciprocal(root);
  const Lane twice_correction_by_y = mul_add(convexity + convexity, product, y) * stretch;
  Transition<Lane> found{
      chain(L::max(mul_add(xi, surprise, mean), Lane(0)), Lane(xi) * surprise_by_product, Lane(xi) * chi),
      chain(mul_add(leverage, surprise, -correction), mul_add(leverage, surprise_by_product, -convexity),
            Lane(leverage) * (chi - twice_correction_by_y)),
      mul_add(-4 * leverage, product * stretch, mul_add(-xi_a, twice_correction_by_y, surprise))};
  found.variance.by_mean += Lane(1);
  found.variance.by_xi += surprise;
  return found;
}

/// The next variance is zero, or else exponential with the mean `size`.
template <class Lane, class Real>
GS_INLINE Transition<Lane> exponential_step(const Lane& mean, const Lane& spread, Real xi, Real leverage,
                                            const Lane& z) {
  using L = Lanes<Lane>;
  const Lane over_mean = L::reciprocal(mean);
  const Lane size = mul_add(Lane(xi * xi) * spread, over_mean, Lane(Real(0.5)) * mean);
  const Lane above = L::max(gaussian(-z).cumulative, Lane(Real(1e-18)));
  const Lane depth = natural_log(mean * L::reciprocal(size * above));
  const Lane variance = size * L::max(depth, Lane(0));

  const Real over_xi = Lanes<Real>::reciprocal(xi);
  const Real slope = leverage * over_xi;
  const Lane stretch = L::reciprocal(mul_add(-slope, size, Lane(1)));
  const Lane gain = Lane(slope) * mean * stretch;
  const Lane leap = mul_add(Real(2), half_log_excess(-gain), mul_add(slope, variance, -gain));

  const auto chain = [&](const Lane& value, const Lane& by_mean, const Lane& by_size) {
    const Lane by_spread_over_xi = Lane(xi) * by_size * over_mean;
    return StepResult<Lane>{value, mul_add(by_size, mul_add(-size, over_mean, Lane(1)), by_mean),
                            Lane(xi) * by_spread_over_xi, (spread + spread) * by_spread_over_xi};
  };
  const Lane by_mean = L::if_greater(depth, Lane(0), size * over_mean);
  const Lane by_size = L::if_greater(depth, Lane(0), depth - Lane(1));
  const Lane damping = stretch * L::reciprocal(Lane(1) + gain);
  Transition<Lane> found{
      chain(variance, by_mean, by_size),
      chain(leap, Lane(slope) * (by_mean - damping), Lane(slope) * mul_add(-gain, damping, by_size)),
      Lane(over_xi) * mul_add(-mean * stretch, damping, variance)};
  found.leap.by_xi = mul_add(-slope, found.leap_by_leverage, found.leap.by_xi);
  return found;
}

template <class Lane, class Real>
GS_INLINE Transition<Lane> transition(const Lane& mean, const Lane& spread, Real xi, Real leverage,
                                      const Lane& z) {
  using L = Lanes<Lane>;
  Transition<Lane> found = quadratic_step(mean, spread, xi, leverage, z);
  // Andersen switches where the variance of the next variance passes 1.5 times its squared mean.
  const Lane scaled = Lane(xi * xi * Real(2 / 1.5)) * spread;
  const Lane squared = mean * mean;
  if (L::any_greater(scaled, squared)) {
    const Transition<Lane> other = exponential_step(mean, spread, xi, leverage, z);
    const auto pick = [&](const Lane& low, const Lane& high) {
      return L::if_greater(scaled, squared, low, high);
    };
    const auto pick_all = [&](const StepResult<Lane>& low, const StepResult<Lane>& high) {
      return StepResult<Lane>{pick(low.value, high.value), pick(low.by_mean, high.by_mean),
                              pick(low.by_spread, high.by_spread), pick(low.by_xi, high.by_xi)};
    };
    found = {pick_all(other.variance, found.variance), pick_all(other.leap, found.leap),
             pick(other.leap_by_leverage, found.leap_by_leverage)};
  }
  return found;
}

/// Without `differentiated`, the compiler drops the derivatives above as dead code.
template <class Lane, bool differentiated>
class HestonDiffusion : public Diffusion<Lane, differentiated ? 5 : 0> {
  enum Parameter : std::uint8_t { v0, kappa, theta, xi, rho };

 public:
  using Real = RealOf<Lane>;
  static constexpr ModelKind kind = ModelKind::heston;
  static constexpr int factors = 2;

  GS_INLINE explicit HestonDiffusion(const Program<Real>& program) : variance_(program.v0) {
    variance_by_[v0] = Lane(1);
  }

  [[nodiscard]] GS_INLINE Lane variance() const { return variance_; }

  GS_INLINE void advance(const Program<Real>& program, int index, const Step<Real>& whole,
                         const std::array<Lane, factors>& normals, bool opening) {
    const HestonStep<Real>& step = whole.heston;
    const Transition<Lane> next = transition(mul_add(step.decay, variance_, Lane(step.inflow)),
                                             mul_add(step.spread_slope, variance_, Lane(step.spread_base)),
                                             program.xi, step.leverage, normals[0]);
    // Rounding may leave a variance at zero that still has derivatives, which its root would blow up.
    const Lane both =
        Lanes<Lane>::max(variance_ + next.variance.value, Lane(Real(sizeof(Real) == 4 ? 1e-9 : 1e-18)));
    const Lane residual = Lane(step.residual) * both;
    const Lane deviation = Lanes<Lane>::sqrt(residual);
    this->log_ratio[itself] += mul_add(deviation, normals[1], mul_add(Real(-0.5), residual, next.leap.value));
    if (opening) {
      this->noise[itself] = mul_add(deviation, normals[1], this->noise[itself]);
      this->noise_variance[itself] += residual;
    }
    if constexpr (differentiated) {
      differentiate(step, program.slopes[index], next, both,
                    normals[1] * Lanes<Lane>::reciprocal(deviation + deviation), opening);
    }
    variance_ = next.variance.value;
  }

 private:
  GS_INLINE void differentiate(const HestonStep<Real>& step, const HestonSlopes<Real> slopes,
                               const Transition<Lane>& next, const Lane& both, const Lane& noise_by_residual,
                               bool opening) {
    const Lane mean_by_kappa = mul_add(slopes.decay_by_kappa, variance_, Lane(slopes.inflow_by_kappa));
    const Lane spread_by_kappa =
        mul_add(slopes.spread_slope_by_kappa, variance_, Lane(slopes.spread_base_by_kappa));
    // Adds to `sums` the derivatives of a result, which may also have a part `direct` in the last variance.
    const auto carry = [&](const StepResult<Lane>& result, const Lane& direct, std::array<Lane, rho> sums) {
      const Lane by_variance =
          mul_add(step.decay, result.by_mean, mul_add(step.spread_slope, result.by_spread, direct));
      sums[kappa] =
          mul_add(mean_by_kappa, result.by_mean, mul_add(spread_by_kappa, result.by_spread, sums[kappa]));
      sums[theta] = mul_add(slopes.inflow_by_theta, result.by_mean,
                            mul_add(slopes.spread_base_by_theta, result.by_spread, sums[theta]));
      sums[xi] += result.by_xi;
      GS_UNROLL
      for (int k = 0; k < rho; ++k) sums[k] = mul_add(by_variance, variance_by_[k], sums[k]);
      return sums;
    };

    const Lane by_residual = noise_by_residual - Lane(Real(0.5));
    const Lane by_either = Lane(step.residual) * by_residual;
    const StepResult<Lane> growth{{},
                                  mul_add(by_either, next.variance.by_mean, next.leap.by_mean),
                                  mul_add(by_either, next.variance.by_spread, next.leap.by_spread),
                                  mul_add(by_either, next.variance.by_xi, next.leap.by_xi)};
    const Lane residual_by_rho = Lane(slopes.residual_by_rho) * both;
    Lane* by = &this->log_ratio[by_parameter];
    const auto grown = carry(growth, by_either,
                             {by[v0], mul_add(slopes.leverage_by_kappa, next.leap_by_leverage, by[kappa]),
                              by[theta], mul_add(slopes.leverage_by_xi, next.leap_by_leverage, by[xi])});
    GS_UNROLL
    for (int k = 0; k < rho; ++k) by[k] = grown[k];
    by[rho] = mul_add(slopes.leverage_by_rho, next.leap_by_leverage,
                      mul_add(by_residual, residual_by_rho, by[rho]));

    const Lane nothing(Real(-0.0));  // the zero that a compiler may drop from a sum
    const auto next_by = carry(next.variance, nothing, {nothing, nothing, nothing, nothing});
    if (opening) {
      GS_UNROLL
      for (int k = 0; k <= rho; ++k) {
        const Lane change =
            k == rho ? residual_by_rho : Lane(step.residual) * (variance_by_[k % rho] + next_by[k % rho]);
        this->noise[by_parameter + k] = mul_add(noise_by_residual, change, this->noise[by_parameter + k]);
        this->noise_variance[by_parameter + k] += change;
      }
    }
    variance_by_ = next_by;
  }

  Lane variance_;
  /// It does not depend on rho.
  std::array<Lane, rho> variance_by_ = zeros<Lane, rho>();
};

}  // namespace gridstride::finance::equity
