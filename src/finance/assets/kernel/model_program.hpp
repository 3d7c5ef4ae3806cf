/// The tables from which a kernel simulates a market's assets. They say nothing of what is priced.
///
/// An asset's state is x, the logarithm of the X of Carry, and under Heston its variance too. Step n goes
/// from point n of the timeline to point n + 1. A "date" is a point at which some trade observes the market.
#pragma once

#include <cstdint>

#include "finance/equity/kernel/program.hpp"
#include "finance/pricing/node_sums.hpp"
#include "gridstride/equity_market.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::assets {

enum class ModelKind : std::uint8_t { constant, heston, local };

/// One step of one asset.
template <class Real>
struct alignas(16) Step {
  Real root_length;
  /// The Level::scale at its end, and the date there or else -1.
  Real scale;
  int date;
  /// Steps of one length have the same number here.
  int length_kind;
};

/// What the adjoint reads of a step.
template <class Real>
struct alignas(16) BackStep {
  Real root_length;
  /// This is one over the Level::scale at its start, if the path is retraced.
  Real per_start_scale;
  /// The time from the end of its segment's first step to its own.
  Real time;
  /// The date at its end, or else 0.
  int date;
};

/// An asset's price on a date is `scale` exp(x) + `escrow`.
template <class Real>
struct alignas(2 * sizeof(Real)) Level {
  Real scale;
  Real escrow;
};

static_assert(node_count == LocalVolatility::nodes);

/// From node k to the next, a slice's volatility is `intercepts[k]` + `slopes[k]` p, where p is the position
/// in units of nodes.
template <class Real>
struct alignas(128) SliceRow {
  std::array<Real, node_count> intercepts;
  std::array<Real, node_count> slopes;
  /// Each is the mean of the changes in slope at the nodes on either side.
  std::array<Real, node_count> curvatures;
};

/// A run of one asset's steps with no cash dividend inside it, in one slice of its local volatility, and
/// between two pillars of the curve.
template <class Real>
struct Segment {
  int first_step;
  int end_step;
  /// X drops by this before the first step.
  Real drop;
  /// Level::escrow over Level::scale, which is the same throughout.
  Real escrow;
  /// Its SliceRow, flat for a constant volatility, in which the position is `per_spacing` x + `offset`.
  int slice;
  Real per_spacing;
  Real offset;
  /// Its SegmentSum values start here.
  int output;
  /// The first segment of a slice has the first output of its nodes. Any other has -1.
  int node_output;
};

/// The derivatives that a segment leaves. Those by the log growth are summed, and summed times
/// BackStep::time, which is all that the curve's interpolation needs.
enum SegmentSum : std::uint8_t { by_growth, by_growth_timed, by_log_escrow, by_log_drop, segment_sums };

/// The sums that an asset leaves. `by_start` is the derivative by its starting x, which includes
/// `direct_by_start`, but not the derivative of what is paid today. The mean of `score` is zero.
enum AssetSum : std::uint8_t { by_start, by_price_today, score, by_volatility, direct_by_start, asset_sums };

template <class Real>
struct AssetRow {
  ModelKind kind;
  int first_segment;
  int end_segment;
  /// Under Heston, this is the place among a step's draws of the one that only this asset's variance uses.
  int own_factor;
  /// This is Timeline::first_period(), and one over its length.
  int first_period;
  Real per_first_period;
  int output;
};

template <class Real>
struct VarianceRow {
  equity::VarianceStep<Real> step;
  /// These are those of equity::HestonStep.
  Real residual;
  Real root_residual;
};

/// One simulation of one asset. The first are those of the market itself, and the rest have something bumped.
template <class Real>
struct Scenario {
  int asset;
  /// Its first Step, and its first VarianceRow.
  int steps;
  int variance_rows;
  Real v0;
  /// The variance's normal is `lean` times the asset's correlated draw, plus `upright` times its own.
  Real lean;
  Real upright;
  /// The draws' correlation with those of the asset `partner` is raised by `shift`.
  int partner;
  Real shift;
  /// Unless this is zero the book is then valued, and counts in a finite difference with this weight.
  Real weight;
  /// The output of the difference that it completes, or -1.
  int output;
};

template <class Real>
struct DateRow {
  Real discount;
  /// The length of the step that ends on it.
  Real length;
  /// Payments between two pillars of the curve share two outputs: their sum, and their sum times this time
  /// since the first of their dates.
  Real time;
  int output;
};

template <class Real>
struct ModelProgram {
  random::Draws<Real> draws;
  int asset_count;
  int step_count;
  int date_count;
  /// Whether any trade observes Path::deviation(), and Path::variance().
  bool observes_deviations;
  bool observes_variances;
  /// Whether the draws are made as they are needed, and never stored. With Greeks the path is then
  /// "retraced": every point is a date, and the adjoint finds them again from the prices. That takes one
  /// asset, a local volatility and no escrow.
  bool streams_draws;
  /// A date's number is shifted down by this to give its bit in Path::seeded.
  int date_shift;

  const AssetRow<Real>* assets;
  /// Both are [asset][step]. The steps of some scenarios follow the first.
  const Step<Real>* steps;
  const BackStep<Real>* back_steps;
  const DateRow<Real>* dates;
  /// [date][asset]
  const Level<Real>* levels;
  const Segment<Real>* segments;
  /// [asset][step]
  const int* segment_of;
  const SliceRow<Real>* slices;
  const VarianceRow<Real>* variance_rows;
  const Scenario<Real>* scenarios;
  int scenario_count;
  /// Each is [asset][asset]: the correlations, their Cholesky factor, and the transpose of its inverse.
  const Real* correlation;
  const Real* cholesky;
  const Real* dual;

  /// Each is the first of [asset][asset] outputs. Entry (i, j) of the first is the second derivative by the
  /// starting x of i and j. That of the second is the derivative by their correlation, found from i's
  /// adjoint. The third has the derivatives by correlations that a payoff reads itself.
  int gamma_outputs;
  int correlation_outputs;
  int observed_correlation_outputs;
};

}  // namespace gridstride::finance::assets
