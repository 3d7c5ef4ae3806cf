/// The tables into which a LIBOR market model and a book are compiled. Every back end runs them in the same
/// way for each path, as docs/internals/engine.md explains. Unless noted, a range excludes its `last` or
/// `end`.
#pragma once

#include <array>
#include <type_traits>

#include "finance/exercise/exercise_rule.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "gridstride/simulation.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::rates {

/// Forwards are advanced this many at a time.
inline constexpr int group_size = 4;
/// A panel (see Panel) takes 1, 4 or this many time steps for one load and store of each forward.
inline constexpr int max_depth = 8;
/// The compile-time factor count that stands for any number. Its drift sums are in memory, not registers.
inline constexpr int any_factors = 0;

/// Returns the factor count of the kernel that runs a model. The extra factors get zero loadings. Few
/// models with a smile have one factor, so those have no kernel of their own.
constexpr int compiled_factors(int factors, bool smile) {
  for (const int compiled : {smile ? 3 : 1, 3, 6}) {
    if (factors <= compiled) return compiled;
  }
  return any_factors;
}

/// Returns the most steps in a panel. More are faster on a GPU, while their drift sums fit in registers.
constexpr int deepest_panel(bool gpu, int compiled) {
  if (gpu && compiled == 1) return max_depth;
  return gpu && compiled == 3 ? 4 : 1;
}

/// Whether the adjoint sweep reads the drift weights from a tape instead of recomputing them. A CPU's cache
/// has room for a tape; a GPU has the bandwidth for one only when many factors make each step slow.
constexpr bool uses_tape(bool gpu, int compiled) {
  return !gpu || compiled == any_factors;
}

/// Four numbers that a GPU thread loads in one instruction.
template <class Real>
struct alignas(16) Quad : std::array<Real, 4> {};

template <class Real>
struct alignas(16) Period {
  /// The forward's state today, -log2(τ (L + d) / (1 - τ d)), where d is the displacement.
  Real start;
  Real accrual;
  /// τL / (1 + τL) equals `scale` times the forward's drift weight (g in step.hpp), plus `shift`.
  Real scale;
  Real shift;
};

/// One step of y, the Ornstein-Uhlenbeck process behind the variance (variance.hpp).
template <class Real>
struct alignas(16) VarianceStep {
  /// The step multiplies every volatility by 2^(y - `shift`), where the shift gives the variance a mean of 1.
  /// That y is the one of step `held`, the first part of the same divided step.
  int held;
  Real shift;
  /// The next step's y is `decay` times this one's, plus `deviation` times a normal draw.
  Real decay;
  Real deviation;
};

/// Consecutive time steps that are taken in one pass over the curve, and the event dates that they reach.
struct alignas(16) Panel {
  int step;
  /// The number of steps. It is 0 for the first panel, which only values what is decided today.
  int depth;
  /// The range of forwards to advance, in whole groups. Those that have stopped moving get zero volatility.
  int first;
  int last;
  /// The index of the panel's first entry in Program::scales.
  int scales;
  /// The vega of forward i over the panel's step t is added to output `vega + i - t`.
  int vega;
  /// The offset in the path's history at which the curve is saved after this panel, or -1 if it is not.
  int checkpoint;
  /// The end of the panel's range in Program::events, which starts where the previous panel's range ends.
  int events_end;
};

/// A simulation date on which payoffs are valued or exercise is decided, with its ranges of swaps and blocks.
struct alignas(16) EventDate {
  /// Forwards before this index have stopped moving, and from this date on enter only the numeraire.
  int period;
  /// The `period` of the previous event date, or 0 for the first.
  int previous;
  int first_swap;
  int last_swap;
  int first_block;
  int last_block;
  /// The number of steps before this date.
  int step;
};

/// The swap from an event date up to period `end`, and the range of payoffs on it, padded to a multiple of 4.
struct alignas(16) Swap {
  int end;
  int first_payoff;
  int last_payoff;
};

/// The payoff max(floating · floating leg + fixed · annuity, floor). A swaption or a swap has one such
/// payoff, and a cap or a floor has one for each period.
template <class Real>
struct alignas(16) SwapPayoff {
  Real floating;
  Real fixed;
  Real floor;
  /// The trade's notional, as a fraction of the largest in the book.
  Real weight;
};

/// Exercise opportunities are valued this many at a time (see dated_payoffs.hpp).
inline constexpr int block_size = 8;

/// Exercise opportunities of one event date, with cash flows on grid points `first` to `last` inclusive.
struct alignas(16) Block {
  int first;
  int last;
  /// The block's first row in Program::block_rows. That row holds each opportunity's multiple of the bond at
  /// `first`, and each later row holds its multiple of one period's floating coupon.
  int rows;
  /// The index of the block's first entry in Program::exercises, or in Program::records if the path records
  /// samples. It is -1 if the block does not hold Bermudans.
  int exercises;
  /// The first of as many rows again, for the carriers of the opportunities' residuals (payoff_tables.hpp).
  /// It is -1 if the carrier of each is the bond at `first`.
  int carriers;
};

template <class Real>
struct alignas(16) BlockRow : std::array<Real, block_size> {};

/// The fraction `share` of an opportunity is decided on this date, and exercised if worth more than `floor`.
/// The share is negative for an option that the trade has sold, as a collar has its floor.
template <class Real>
struct alignas(16) OptionTerms {
  Real share;
  Real floor;
  /// The trade's notional, as a fraction of the largest in the book.
  Real weight;
};

/// The outputs for an opportunity: its trade's price, and the derivative by its residual (payoff_tables.hpp).
struct OutputIndices {
  int trade;
  int residual;
};

/// One exercise decision of a Bermudan. The integers are slots, counted from Program::alive, that hold the
/// fraction still unexercised: at the start of the exercise date, before this decision, and after it.
struct alignas(16) ExerciseDecision {
  ExerciseRule rule;
  int date;
  int before;
  int after;
  /// The rule's other variables are the drift weights of the block's first forward and of this one. If the
  /// variance is random, the factor on the volatilities takes the place of the second.
  int far_forward;
};

/// One Stage of a Bermudan, whose samples a path records.
struct alignas(16) StageRecord {
  /// The index of the stage, or -1 for padding.
  int stage;
  int far_forward;
  /// The offset of the stage's draws in the path's history, and their number.
  int draws;
  int draw_count;
  /// The offset in Program::directions of the shock_count vectors that turn those draws into shocks.
  int directions;
};

template <class Real>
struct Program {
  random::Draws<Real> draws;
  const Period<Real>* periods;
  /// The factor loadings, indexed by [forward][loading_quads].
  const Quad<Real>* loadings;
  /// The scales σ √(Δt log2 e), indexed by [panel][group][step][forward in the group]. Both ends are padded,
  /// so that a kernel may read one group too far.
  const Quad<Real>* scales;
  /// The square root of each step's length.
  const Real* root_lengths;
  /// With a smile, there is one for each step, padded to whole groups, and one more.
  const VarianceStep<Real>* variance_steps;
  const Panel* panels;
  const EventDate* events;
  const Swap* swaps;
  const SwapPayoff<Real>* swap_payoffs;
  /// For each entry of `swap_payoffs`, the output that it adds to, which is the index of its trade.
  const int* payoff_outputs;
  const Block* blocks;
  const BlockRow<Real>* block_rows;
  /// The terms of each exercise opportunity, indexed by [block][opportunity in the block], as `links` is.
  const OptionTerms<Real>* option_terms;
  const OutputIndices* links;
  const ExerciseDecision* exercises;
  const StageRecord* records;
  const Real* directions;

  int steps;
  int panel_count;
  int block_count;
  /// The number of forwards that a path holds, which is a multiple of group_size.
  int rates;
  /// The factors that move the forwards. A random variance takes one more draw in each step, after theirs.
  int factors;
  int loading_quads;
  bool predictor_corrector;
  /// Whether each forward has a displacement of its own, and the variance may be random. The outputs for
  /// vegas are then derivatives by the logs of the volatilities.
  bool smile;
  Greeks greeks;

  int outputs;
  /// The index of the output for the first forward's delta.
  int deltas;
  /// With a smile, the index of the first output for `by_forward` below, and of the first for the derivatives
  /// by the log of each VarianceStep::deviation.
  int forward_outputs;
  int variance_outputs;
  /// The number of samples that a path records for Bermudans. If there are any, it adds to no output.
  int sample_values;

  /// The number of values in a path's working memory: curve, adjoint and, with any_factors, the drift sums.
  int state_size;
  /// The number of values in a path's history, which is written once and read later. It starts with the
  /// draws, which the drift sums overwrite. The members below are offsets into it.
  int history_size;
  int alive;
  int corrections;
  int deflators;
  /// The tape holds the drift weights, in the order of `scales`.
  int tape;
  /// With a smile: y at each step, and the book's derivative by the log of each step's factor on the
  /// volatilities.
  int variances;
  int by_step;
  /// With a smile: the book's derivative by the log of each forward's volatility, and after those by the log
  /// of each period's discount factor with the drift weight held fixed.
  int by_forward;

  [[nodiscard]] GS_INLINE bool has_random_variance() const { return draws.factors > factors; }
};

/// The choices that are fixed when a kernel is compiled.
template <int factor_count, bool corrected, bool with_smile>
struct Variant {
  static constexpr int factors = factor_count;
  static constexpr bool predictor_corrector = corrected;
  static constexpr bool smile = with_smile;
  static constexpr int deepest = deepest_panel(on_gpu, factors);
  static constexpr bool taped = uses_tape(on_gpu, factors);
};

/// Calls `body` with the Variant that runs `program`, whose `smile` must be the one given.
template <bool smile, class Real, class Body>
void with_variant(const Program<Real>& program, const Body& body) {
  const auto with_scheme = [&]<int factors>(std::integral_constant<int, factors>) {
    if (program.predictor_corrector) {
      body(Variant<factors, true, smile>{});
    } else {
      body(Variant<factors, false, smile>{});
    }
  };
  switch (compiled_factors(program.factors, smile)) {
    case 3:
      return with_scheme(std::integral_constant<int, 3>{});
    case 6:
      return with_scheme(std::integral_constant<int, 6>{});
    case any_factors:
      return with_scheme(std::integral_constant<int, any_factors>{});
    default:
      return with_scheme(std::integral_constant<int, compiled_factors(1, smile)>{});
  }
}

}  // namespace gridstride::finance::rates
