/// All that the kernel reads: the model's tables, the trades', and the layout of a path's memory.
#pragma once

#include "finance/assets/kernel/model_program.hpp"

namespace gridstride::finance::assets {

enum class Product : std::uint8_t { european, digital, asian, barrier, continuous_barrier, early_exercise };

template <class Real>
struct LegRow {
  int asset;
  Real weight;
  /// An exercise rule tells assets apart by these: a typical volatility, and the carry.
  Real volatility;
  Real carry;
};

/// An exercise rule's continuation value is a sum of products, of a function of the underlying's level and a
/// function of how its assets make up that level.
inline constexpr int level_functions = 10;
inline constexpr int shape_functions = 10;
inline constexpr int basis_size = level_functions * shape_functions;

template <class Real>
struct alignas(16) Coefficients {
  std::array<Real, basis_size> values;
};

/// A date of an option with early exercise. Its first stage is its start, and its last its expiry.
template <class Real>
struct Stage {
  int date;
  int point;
  bool exercisable;
  /// These are one over the standard deviation of the underlying until expiry, and of the ratio of two
  /// assets.
  Real per_width;
  Real sharpness;
  /// This is several times `sharpness`, for what happens only where two assets are very near.
  Real close_sharpness;
};

template <class Real>
struct TradeRow {
  Product product;
  Combine combine;
  bool performance;
  /// Whether the underlying is always above zero.
  bool positive;
  bool geometric;
  bool knocks_in;
  /// Whether the logarithm of the underlying is a Brownian motion.
  bool exact_bridge;
  int first_leg;
  int end_leg;
  /// Its part of Program::schedule, or with early exercise of Program::stages.
  int first_date;
  int end_date;
  /// These are dates. A trade that has started has a `start` of -1.
  int start;
  int expiry;
  /// It is the notional over the largest in the book.
  Real notional;
  /// This is 1 for a call, and -1 for a put.
  Real sign;
  Real strike;
  /// An Asian's average, or its logarithm, is `past` plus `share` times the sum over its dates.
  Real past;
  Real share;
  Real barrier;
  /// This is 1 for a down barrier, and -1 for an up barrier.
  Real side;
  Real rebate;
  /// How the variance rate of a continuous barrier's underlying moves with its log level, through Heston's
  /// variances.
  Real skew;
  /// The bandwidth of the kernel that stands for the derivative of a jump, or zero if there is none.
  Real width;
  /// The underlying's assets today, without their signs.
  Real gross;
  /// The antithetic pairs of inner paths from each stage, and the trade's place in Path::stops.
  int inner_pairs;
  int stop;
};

/// Where each of a path's arrays starts in its memory. Path says what they hold.
struct MemoryLayout {
  int draws;
  int duals;
  int tape;
  int drops;
  int scores;
  int prices;
  int deviations;
  int variances;
  int seeds;
  int deviation_seeds;
  int start_seeds;
  int spare;
  int stops;
  int inner_draws;
  int inner_state;
  int size;
};

template <class Real>
struct Program {
  ModelProgram<Real> model;
  Greeks greeks;
  /// If so, each trade has early exercise, and its output is the gap between its bounds.
  bool finds_gaps;
  int trade_count;
  const TradeRow<Real>* trades;
  const LegRow<Real>* legs;
  const int* schedule;
  const Stage<Real>* stages;
  /// There is an entry for each stage.
  const Coefficients<Real>* rules;
  MemoryLayout memory;
  /// Trade t has the outputs 2t and 2t + 1: its value, and its control variate. The model's follow.
  int outputs;
};

/// What a kernel is compiled for. The last includes the others but for `retraced`, and takes the most
/// registers.
enum class Scope : std::uint8_t { price, retraced, adjoint, everything };

template <class Real>
Scope scope_of(const Program<Real>& program) {
  const ModelProgram<Real>& model = program.model;
  if (model.observes_variances || model.observes_deviations || model.scenario_count > model.asset_count)
    return Scope::everything;
  if (program.greeks == Greeks::none) return Scope::price;
  return model.streams_draws ? Scope::retraced : Scope::adjoint;
}

}  // namespace gridstride::finance::assets
