/// The tables that an equity kernel runs. Prices are in units of today's spot.
#pragma once

#include <array>
#include <cstdint>

#include "finance/equity/smoothing.hpp"
#include "finance/exercise_rule.hpp"
#include "gridstride/simulation.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::equity {

/// Where a quantity along the path keeps its value and its derivatives: by the rate less the dividend, and by
/// each of the model's other parameters.
enum Component : std::uint8_t { itself, by_carry, by_parameter };

template <class Lane, int parameters>
using Tangent = std::array<Lane, by_parameter + parameters>;

/// The book's smoothed value and its derivatives. A shift adds to the logarithm of every future price.
enum Sensitivity : std::uint8_t { worth, to_shift, to_shift_twice, to_carry, to_discount, to_parameter };
/// With room for any model's parameters.
inline constexpr int sensitivity_count = 16;

template <class Real>
struct BlackScholesStep {
  Real root_length;
  /// The volatility times that.
  Real deviation;
};

/// From a variance V, the next has the mean `decay` V + `inflow`, and as its own variance xi² times a spread
/// of `spread_slope` V + `spread_base`.
template <class Real>
struct HestonStep {
  Real decay;
  Real inflow;
  Real spread_slope;
  Real spread_base;
  /// The logarithm of the price gains this multiple of the variance's surprise over xi...
  Real leverage;
  /// ...and independent noise, whose variance is this times the sum of the two variances.
  Real residual;
  Real xi;
  /// Andersen's switch: below this V the next variance is exponential, and not quadratic.
  Real switch_level;

  /// The derivatives that are not zero.
  Real decay_by_kappa;
  Real inflow_by_kappa;
  Real spread_slope_by_kappa;
  Real spread_base_by_kappa;
  Real leverage_by_kappa;
  Real inflow_by_theta;
  Real spread_base_by_theta;
  Real leverage_by_xi;
  Real leverage_by_rho;
  Real residual_by_rho;
};

template <class Real>
union alignas(16) Step {
  BlackScholesStep<Real> black_scholes;
  HestonStep<Real> heston;
};

/// What a tracker keeps over the dates of a schedule, as a Tangent in the path's state. All but the first are
/// of the logarithm of the price. A `sum` is followed by the plain sum of the logarithms.
enum class Tracker : std::uint8_t { sum, log_sum, lowest, highest };

struct Update {
  int slot;
  Tracker tracker;
  /// It is the schedule's first date.
  bool fresh;
};

/// What the state holds for an option with early exercise.
enum Holding : std::uint8_t { unexercised, received, stopped_martingale, holding_size };

/// One date on which such an option may be exercised.
template <class Real>
struct Choice {
  int holding;
  int opening;
  /// Its place in the TrainingSet.
  int decision;
  bool fresh;
  /// On the last date, where `received` and `stopped_martingale` go. Otherwise -1.
  int output;
  Payoff<Real> payoff;
  /// In the book's Greeks.
  Real weight;
  ExerciseRule<Real> rule;

  /// What exercising now earns over exercising on the next date, in interest and dividends: a constant and a
  /// multiple of the price.
  Real income;
  Real income_slope;

  /// For Black's price of the European. Its variance is `variance_left` plus a multiple of Heston's.
  Real time_left;
  Real growth_left;
  Real discount_left;
  Real variance_left;
  Real variance_slope;
  /// Under Black-Scholes.
  Real volatility;
};

/// A payoff at expiry.
template <class Real>
struct alignas(16) Claim {
  Payoff<Real> payoff;
  Real control_sign;
  Real control_strike;
  /// In the book's Greeks.
  Real weight;
  Real log_barrier;
  /// 1 if it pays only on paths that touch the barrier, and 0 if only on the others.
  Real knock_in;
};

enum class Underlying : std::uint8_t { spot, arithmetic, geometric };

/// The claims on one underlying that expire together.
template <class Real>
struct Settlement {
  Underlying underlying;
  Underlying control;
  /// Slots in the state, where they are needed.
  int sum;
  int log_sum;
  int extreme;
  int opening;
  /// 1 for down barriers, -1 for up barriers, and 0 for none.
  Real barrier_side;
  Real inverse_dates;
  /// A geometric average with past fixings is this power of the one over the dates to come.
  Real power;
  /// The Greeks average over this share of the opening's variance.
  Real smoothed_share;
  /// 1 - sqrt(1 - smoothed_share): how much of the opening's noise that replaces.
  Real replaced_share;
  int claims_end;
  /// Outputs `outputs` + 2k and the next are what claim k and its control variate pay.
  int outputs;
};

/// A run of like steps, and what happens at its end. Its entries in each table start where the last event's
/// ended.
template <class Real>
struct alignas(16) Event {
  int steps_end;
  /// The leading average observes the end of every step.
  bool averaged;
  int updates_end;
  int choices_end;
  int settlements_end;
  /// The slot that keeps the noise so far and its variance, as two Tangents, for the trades that are first
  /// observed here; or -1. Those trades see that noise only as a shift of their whole path.
  int opening;
  Real time;
  Real log_forward;
  Real discount;
};

enum class ModelKind : std::uint8_t { black_scholes, heston };

/// Plan owns the arrays.
template <class Real>
struct Program {
  ModelKind model;
  Greeks greeks;
  Real v0;
  random::Draws<Real> draws;
  /// One for each event.
  const Step<Real>* steps;
  const Event<Real>* events;
  const Update* updates;
  const Choice<Real>* choices;
  const Settlement<Real>* settlements;
  const Claim<Real>* claims;
  int event_count;
  /// The events up to the last opening.
  int opening_events;
  /// The average with the most dates is kept in registers, and not updated by events. This is its slot, or
  /// -1.
  int leading_sum;
  /// The time between its dates, and the growth of the forward's logarithm over that.
  Real leading_spacing;
  Real leading_growth;
  /// Values for each path.
  int state_size;
  int stored_draws;
  /// On a training path, all that it records. Otherwise 0.
  int sample_values;
  /// The first output of the book's Sensitivity.
  int sensitivities;
  int outputs;
};

}  // namespace gridstride::finance::equity
