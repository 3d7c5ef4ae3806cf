/// The tables into which an equity model and a book are compiled. Prices are in units of today's spot, and a
/// slot is an index into the state that each path keeps in memory.
#pragma once

#include <array>
#include <cstdint>

#include "finance/equity/kernel/smoothing.hpp"
#include "gridstride/simulation.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::equity {

/// The layout of a Tangent, which holds a quantity on the path and its forward-mode derivatives: by the carry
/// (the rate minus the dividend yield), and then by each of the model's other parameters.
enum Component : std::uint8_t { itself, by_carry, by_parameter };

/// Where has_infinite_variance_greeks(), a path has a "companion" for each of v0, kappa, theta and xi. That
/// is a path on the same draws with the parameter bumped. Its component of a Tangent then holds the quantity
/// on the companion, and not a derivative.
inline constexpr int companion_count = 4;

GS_INLINE constexpr bool is_companion(int component, int companions) {
  return component >= by_parameter && component < by_parameter + companions;
}

template <class Lane, int parameters>
using Tangent = std::array<Lane, by_parameter + parameters>;

/// The book's smoothed value and its derivatives. The shift is a constant added to every future log price.
enum Sensitivity : std::uint8_t { worth, to_shift, to_shift_twice, to_carry, to_discount, to_parameter };
/// The length of an array of sensitivities, which has room for the parameters of any model.
inline constexpr int sensitivity_count = 16;

template <class Real>
struct BlackScholesStep {
  Real root_length;
  /// The standard deviation of the log price over the step: the volatility times `root_length`.
  Real deviation;
};

/// The constants of one quadratic-exponential step that depend on kappa, theta or xi. Given the variance V,
/// the next variance has the mean `decay` V + `inflow`. Its own variance is xi² times the "spread", which is
/// also linear in V.
template <class Real>
struct alignas(16) VarianceStep {
  Real decay;
  Real inflow;
  Real twice_spread_slope;
  Real twice_spread_base;
  Real xi;
  /// The log price gains `leverage` times (the next variance minus its mean) / xi.
  Real leverage;
  /// This is `leverage` / xi. Only the exponential branch uses it.
  Real slope;
  /// Below this V the step takes Andersen's exponential branch, and otherwise his quadratic one.
  Real switch_level;
};

template <class Real>
struct HestonStep {
  VarianceStep<Real> variance;
  /// The log price also gains independent noise, of variance `residual` times the sum of V and the next V.
  Real residual;
  Real root_residual;

  /// The derivatives of the constants above by the model's parameters, omitting those that are zero.
  Real leverage_by_rho;
  Real log_root_residual_by_rho;
  Real decay_by_kappa;
  Real inflow_by_kappa;
  Real spread_slope_by_kappa;
  Real spread_base_by_kappa;
  Real leverage_by_kappa;
  Real inflow_by_theta;
  Real spread_base_by_theta;
  Real leverage_by_xi;
};

/// The steps of the companions for three parameters. The one for v0 takes the path's own step.
template <class Real>
struct CompanionSteps {
  VarianceStep<Real> kappa;
  VarianceStep<Real> theta;
  VarianceStep<Real> xi;
};

/// The bumps of the companions on one side of a central difference.
template <class Real>
struct Bumps {
  /// The starting variance of the companion for v0.
  Real v0;
  /// One over the signed change in each companion's parameter.
  std::array<Real, companion_count> inverse_widths;
};

template <class Real>
union alignas(16) Step {
  BlackScholesStep<Real> black_scholes;
  HestonStep<Real> heston;
};

/// A running statistic over a schedule's dates, kept as a Tangent in the path's state. `sum` is of prices,
/// and the others are of log prices. The slot after a `sum` holds the sum of log prices, without derivatives.
enum class Tracker : std::uint8_t { sum, log_sum, lowest, highest };

/// An instruction to include the current price in the running statistic at `slot`.
struct Update {
  int slot;
  Tracker tracker;
  /// Whether this is the schedule's first date, on which the statistic starts afresh.
  bool fresh;
};

/// A payoff at expiry, with the call or put that is its control variate.
template <class Real>
struct alignas(16) ExpiryPayoff {
  Payoff<Real> payoff;
  Real control_sign;
  Real control_strike;
  /// The trade's weight in the book's Greeks: its notional as a fraction of the largest, discounted.
  Real weight;
  Real log_barrier;
  /// This is 1 if it pays only on paths that touch the barrier, and 0 if it pays only on the others.
  Real knock_in;
};

enum class Underlying : std::uint8_t { spot, arithmetic, geometric };

/// What is common to the payoffs that expire together on one underlying, which is the spot or an average.
template <class Real>
struct Settlement {
  Underlying underlying;
  Underlying control;
  /// The slots of the running statistics and of the first period's noise, or -1 for those not needed.
  int sum;
  int log_sum;
  int extreme;
  int first_period_noise;
  /// This is 1 for down barriers, -1 for up barriers, and 0 if there is no barrier.
  Real barrier_side;
  Real inverse_dates;
  /// A geometric average with past fixings goes as this power of the average over the remaining dates.
  Real power;
  /// The fraction of the variance of the first period's noise that is integrated out for the Greeks.
  Real smoothed_share;
  /// The fraction of the simulated noise that is removed to make up for it: 1 - sqrt(1 - smoothed_share).
  Real replaced_share;
  /// Entry k of Program::payoffs pays into output 2k, and its control variate into the next.
  int payoffs_end;
};

/// A run of equal time steps, and what is observed and paid at its end. Its range in each table
/// starts where the previous event's range ends.
template <class Real>
struct alignas(16) Event {
  int steps_end;
  /// Whether the leading average (see Program::leading_sum) observes the price after each of these steps.
  bool averaged;
  int updates_end;
  int settlements_end;
  /// The slot in which to save the noise so far and its variance, as two Tangents, or -1. For a trade whose
  /// first date is this one, that "first period's noise" shifts all the log prices that it observes equally.
  int first_period_noise;
  Real time;
  Real log_forward;
  Real discount;
};

enum class ModelKind : std::uint8_t { black_scholes, heston, heston_with_companions };

/// Everything that the kernel reads. The arrays belong to a Plan.
template <class Real>
struct Program {
  ModelKind model;
  Greeks greeks;
  Real v0;
  /// Half of the tiles have their companions' parameters bumped up, and the others down.
  std::array<Bumps<Real>, 2> bumps;
  random::Draws<Real> draws;
  /// The constants of the time steps, with one entry for each event.
  const Step<Real>* steps;
  /// The same for the companions, indexed [event][entry of `bumps`].
  const CompanionSteps<Real>* companion_steps;
  const Event<Real>* events;
  const Update* updates;
  const Settlement<Real>* settlements;
  const ExpiryPayoff<Real>* payoffs;
  int event_count;
  /// The number of events up to and including the last one that saves the first period's noise.
  int first_period_events;
  /// The slot of the "leading average", or -1. That is the average with the most dates, which is kept in
  /// registers and has no entries in `updates`.
  int leading_sum;
  /// The time between the leading average's dates, and the growth of the log forward over that time.
  Real leading_spacing;
  Real leading_growth;
  /// The numbers of state values and of stored draws that each path needs.
  int state_size;
  int stored_draws;
  /// The slot at which the state holds the stack of a random::NormalStream.
  int stack;
  /// The index of the first output for the book's sensitivities, which are in the order of Sensitivity.
  int sensitivities;
  int outputs;
};

}  // namespace gridstride::finance::equity
