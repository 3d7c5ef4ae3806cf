#pragma once

#include <span>
#include <vector>

#include "finance/rates/correlation.hpp"
#include "gridstride/model.hpp"

namespace gridstride::finance::rates {

inline bool is_dated(const LiborMarketModel& model) {
  return model.curve && model.curve->index();
}

/// Whether the model has what a simulation needs. A book of dated swaps does without.
inline bool has_dynamics(const LiborMarketModel& model) {
  return !model.volatility.empty() || (model.calibration && !model.calibration->volatility.empty());
}

/// Rates above this are typing mistakes, and would overflow f32.
inline constexpr double max_rate = 1e6;

/// A value that is `weight` times that at knot `after`, plus the rest times that at the one before.
struct KnotShare {
  int after;
  double weight;
};

/// Interpolates linearly between two or more knots, and is flat beyond them.
KnotShare between_knots(std::span<const double> knots, double at);

/// Returns what each of the calibration's volatilities of variance adds to the variance of the log of the
/// variance between two times, per unit of its square.
std::vector<double> variance_weights(const Calibration& fit, double from, double to);

/// A LiborMarketModel that has passed validation, with every list at full length.
struct Model {
  /// A dated model that leaves its periods open gets enough to reach `horizon`. Throws InputError naming the
  /// key.
  explicit Model(const LiborMarketModel& given, double horizon = 0);

  /// The most that a dated model's grid can reach, in years.
  [[nodiscard]] double max_horizon() const {
    return open_ended ? LiborMarketModel::max_periods * accruals[0] : times.back();
  }
  [[nodiscard]] Factors principal_factors() const;
  /// Returns forward i plus its displacement, which is what is lognormal.
  [[nodiscard]] double level(int i) const { return forwards[i] + displacements[i]; }
  /// Returns the normal draws in a step. A random variance takes one after the factors'.
  [[nodiscard]] int draws() const { return factors + (random_variance ? 1 : 0); }

  bool dated;
  bool open_ended;
  int periods;
  /// The principal components are those of this many periods, which for an open-ended model is a fixed
  /// number, so that they do not depend on the book.
  int correlated_periods;
  int factors;
  /// Every calibrated model runs on the kernels that have a smile.
  bool smile;
  bool random_variance;
  double correlation_decay;
  std::vector<double> accruals;
  /// The grid's points, from T_0 = 0 to T_periods.
  std::vector<double> times;
  std::vector<double> forwards;
  std::vector<double> displacements;
  /// The volatilities, indexed [calendar interval][periods left - 1]. Each forward multiplies them by its
  /// scale.
  std::vector<std::vector<double>> volatility;
  std::vector<double> scales;
  /// Where each calendar interval but the last ends.
  std::vector<double> interval_ends;
  /// With a calibration: where each slot of periods left lies between its knots.
  std::vector<KnotShare> knot_shares;
  /// With a fitted skew: where each forward lies between the skew's times.
  std::vector<KnotShare> skew_shares;

 private:
  void set_grid(const LiborMarketModel& given, double horizon);
  void set_forwards(const LiborMarketModel& given);
  void set_volatility(const LiborMarketModel& given);
};

}  // namespace gridstride::finance::rates
