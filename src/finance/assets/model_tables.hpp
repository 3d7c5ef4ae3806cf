/// Compiles a market on a timeline into the tables of a ModelProgram, and reads back what its adjoint leaves.
#pragma once

#include <vector>

#include "finance/assets/correlation.hpp"
#include "finance/assets/kernel/model_program.hpp"
#include "finance/assets/timeline.hpp"

namespace gridstride::finance::assets {

/// A market with the time steps of one book.
struct SteppedMarket {
  const EquityMarket& market;
  const Timeline& timeline;
  const Correlation& correlation;
  /// Heston's parameters are bumped by this share of themselves.
  double bump_share;

  [[nodiscard]] int asset_count() const { return static_cast<int>(timeline.assets().size()); }
  [[nodiscard]] const Asset& asset(int place) const { return market.assets[timeline.assets()[place]]; }
  [[nodiscard]] const HestonVariance* heston(int place) const {
    return std::get_if<HestonVariance>(&asset(place).dynamics);
  }
  /// Assets that share all their noise must share their first period too.
  [[nodiscard]] int first_period(int place) const;
  /// Returns the number of normal draws in a step.
  [[nodiscard]] int factors() const;
  [[nodiscard]] std::vector<double> step_lengths() const;
  /// Returns the variance that each of a step's draws gives to the assets, which ranks them for Sobol's
  /// sequence.
  [[nodiscard]] std::vector<double> factor_variances() const;
  [[nodiscard]] int local_assets_before(int place) const;
};

/// Two outputs: a sum of derivatives by some function of time, and their sum times the time since `first`.
/// The function's inputs act on it linearly in time up to `last`.
struct TimedOutputs {
  int output;
  double first;
  double last;
};

/// Where a model's results lie among a simulation's outputs.
struct ModelLayout {
  struct OfAsset {
    /// Its AssetSum values start here.
    int sums;
    /// So do its nodes, or its five Heston parameters. There are none for slices that no path reaches.
    int parameters;
    int parameter_count;
    /// These are the first two of each segment's SegmentSum values.
    std::vector<TimedOutputs> segments;
  };
  std::vector<OfAsset> assets;
  /// The first is for what is discounted as if it were paid today. Its second output has the part of that
  /// which is in truth paid within the first step.
  std::vector<TimedOutputs> payments;
  int gammas = 0;
  int correlations = 0;
  int observed_correlations = 0;
  /// The derivative by a stretch of the first period's diffusion, if scenarios find it, and otherwise -1.
  int ageing = -1;
  /// If a script reads today's prices, this is the first of [asset][asset] outputs, which add to the gammas
  /// as they are. Otherwise it is -1.
  int gammas_today = -1;
  int end = 0;
};

template <class Real>
struct ModelTables {
  /// `dates` are the points at which something is observed, in order and from today on.
  ModelTables(const SteppedMarket& stepped, const std::vector<int>& dates, Greeks greeks, int first_output);

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  void point_to_tables(ModelProgram<Real>& program, const Place& place) const {
    program.assets = place(assets);
    program.steps = place(steps);
    program.back_steps = place(back_steps);
    program.dates = place(dates);
    program.levels = place(levels);
    program.segments = place(segments);
    program.segment_of = place(segment_of);
    program.slices = place(slices);
    program.variance_rows = place(variance_rows);
    program.scenarios = place(scenarios);
    program.correlation = place(correlation);
    program.cholesky = place(cholesky);
    program.dual = place(dual);
  }

  ModelLayout layout;
  std::vector<AssetRow<Real>> assets;
  std::vector<Step<Real>> steps;
  std::vector<BackStep<Real>> back_steps;
  std::vector<DateRow<Real>> dates;
  std::vector<Level<Real>> levels;
  std::vector<Segment<Real>> segments;
  std::vector<int> segment_of;
  std::vector<SliceRow<Real>> slices;
  std::vector<VarianceRow<Real>> variance_rows;
  std::vector<Scenario<Real>> scenarios;
  std::vector<Real> correlation;
  std::vector<Real> cholesky;
  std::vector<Real> dual;
};

}  // namespace gridstride::finance::assets
