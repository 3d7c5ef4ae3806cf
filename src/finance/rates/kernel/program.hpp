/// The tables into which a LIBOR market model and a book are compiled. Every back end runs them in the same
/// way for each path, as docs/internals/engine.md explains. Unless noted, a range excludes its `last` or
/// `end`.
#pragma once

#include <array>
#include <type_traits>

#include "finance/rates/kernel/payoff_program.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "gridstride/simulation.hpp"
#include "random/draws.hpp"

namespace gridstride::finance::rates {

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

/// Returns the steps in a slice, which a group of forwards takes in one run of straight-line code. More give
/// a GPU more to overlap, while their drift sums fit in its registers.
constexpr int slice_depth(bool gpu, int compiled) {
  if (!gpu || compiled == any_factors) return 1;
  return compiled <= 3 ? 4 : 2;
}

/// Returns the most slices in a diagonal panel, or 0 if the kernel has no such panels. Each step takes three
/// registers with one factor, five with predictor-corrector, and thirteen with three factors as well.
template <class Real>
constexpr int diagonal_slices(bool gpu, int compiled, bool corrected, bool smile) {
  if (slice_depth(gpu, compiled) != group_size || smile) return 0;
  if (sizeof(Real) == 8) return compiled == 1 ? 2 : 0;
  if (compiled > 1) return 1;
  return corrected ? 2 : 4;
}

/// Returns the same for a path without Greeks. Its steps take a third as many registers, so it joins panels.
template <class Real>
constexpr int joined_slices(bool gpu, int compiled, bool corrected, bool smile) {
  const int each = diagonal_slices<Real>(gpu, compiled, corrected, smile);
  return sizeof(Real) == 4 && compiled == 1 && !corrected ? 5 * each / 2 : each;
}

/// A diagonal panel's table has a quad of scales, then their halves, then their multiples of ln 2, and so on.
inline constexpr int tabled_multiples = 3;

/// Whether the adjoint sweep reads the drift weights from a tape instead of recomputing them. A CPU's cache
/// has room for a tape; a GPU has the bandwidth for one only when many factors make each step slow.
constexpr bool uses_tape(bool gpu, int compiled) {
  return !gpu || compiled == any_factors;
}

template <class Real>
struct alignas(16) Period {
  /// τL / (1 + τL) equals `scale` times the forward's drift weight (g in step.hpp), plus `shift`.
  Real scale;
  Real shift;
  Real accrual;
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

/// Consecutive time steps that are taken in one pass over the curve. Their drift sums stay in registers while
/// the forwards stream past. The forward sweep and the reverse sweep each have a list of panels.
struct alignas(16) Panel {
  /// A `diagonal` panel has whole slices of equal steps that each stop one forward, and no payoff needs the
  /// curve between them. A `slice` has any steps, padded with zero volatility. Where payoffs need the curve
  /// within one, the forward sweep takes a `single_step` at a time. The panel for `today` has no steps.
  enum Kind : int { today, single_step, slice, diagonal };

  Kind kind;
  int step;
  int depth;
  /// The range of forwards to advance, in whole groups. Those that have stopped moving get zero volatility.
  int first;
  int last;
  /// The index of the panel's first entry in Program::scales, unless it is diagonal, and of its entry in
  /// Program::slices.
  int scales;
  int slices;
  /// The offset in the path's history at which the curve is saved after this panel, or -1 if it is not.
  int checkpoint;
  /// The offset in the path's history of the payoffs' derivatives by the `seeded` forwards from `first` on.
  /// A slice has a row of them for the end of each step, and other panels have one for their end. In the
  /// forward sweep this is just the range to clear.
  int seeds;
  int seeded;
  /// The end of the panel's range in Payoffs::events, which starts where the previous panel's range ends.
  int events_end;
};

/// Where the first group that a panel visits has its part of Program::constants. This is apart from the
/// Panel, because a GPU reads constants fastest at indices that come only from its parameters and from loop
/// counters.
struct alignas(8) PanelConstants {
  int forward;
  /// Only a diagonal panel has scales there.
  int scales;

  /// Returns those of the group that is this many further along the curve.
  [[nodiscard]] GS_INLINE PanelConstants after(int groups) const {
    return {forward + (groups * group_size), scales + (groups * tabled_multiples)};
  }
};

/// What turns the derivatives by a panel's scales into outputs. A diagonal panel has its first slice's.
template <class Real>
struct alignas(16) Slice {
  /// For each step, this is d scale / d σ, over the log2 e that reverse_step() leaves in.
  Quad<Real> per_volatility;
  /// The vega of forward i over step t is added to output `vegas[t] + i`.
  Quad<int> vegas;
};

template <class Real>
struct Program {
  random::Draws<Real> draws;
  /// There is one for each of `rates`, and a group more.
  const Period<Real>* periods;
  /// Their states today, -log2(τ (L + d) / (1 - τ d)), where d is the displacement.
  const Quad<Real>* starts;
  /// This starts with the factor loadings, indexed by [forward][loading_quads], unless there is one factor.
  /// The scales of diagonal panels follow. Forward `first + k` has scale `group_size + k - t` at step t.
  const Quad<Real>* constants;
  /// The scales σ √(Δt log2 e) of other panels, indexed by [reverse panel][group][step][forward in the
  /// group].
  const Quad<Real>* scales;
  const Slice<Real>* slices;
  /// With a smile, there is one for each step, padded to whole groups, and one more.
  const VarianceStep<Real>* variance_steps;
  const Panel* forward_panels;
  const Panel* reverse_panels;
  /// These are for the forward panels, and then for the reverse ones.
  const PanelConstants* panel_constants;
  Payoffs<Real> payoffs;

  int steps;
  int forward_panel_count;
  int reverse_panel_count;
  /// The forwards before this are in the numeraire on the last event date.
  int last_period;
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

  /// Each path is run under this many sets of exercise rules. A set has `decisions` entries in
  /// Payoffs::exercises, and `outputs` of its own.
  int rule_sets;
  int decisions;
  int outputs;
  /// Only strips add to the outputs from this one on.
  int strip_outputs;
  bool has_strips;
  /// The index of the output for the first forward's delta.
  int deltas;
  /// With a smile, the index of the first output for `by_forward` below, and of the first for the derivatives
  /// by the log of each VarianceStep::deviation.
  int forward_outputs;
  int variance_outputs;
  /// The number of samples that a path records for Bermudans. If there are any, it adds to no output.
  int sample_values;

  /// The number of values in a path's working memory: the curve and a group more, and with any_factors the
  /// drift sums. A CPU also keeps an event date's drift weights, from the offset `weights` on.
  int state_size;
  int weights;
  /// The number of values in a path's history, which a GPU keeps off chip. It starts with the
  /// draws, which the drift sums overwrite. The members below are offsets into it.
  int history_size;
  int alive;
  int corrections;
  /// The derivative of the book's deflated value by each log(L + d).
  int adjoint;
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
template <class Real, int factor_count, bool corrected, bool with_smile>
struct Variant {
  static constexpr int factors = factor_count;
  static constexpr bool predictor_corrector = corrected;
  static constexpr bool smile = with_smile;
  static constexpr int depth = slice_depth(on_gpu, factors);
  static constexpr int most_slices = diagonal_slices<Real>(on_gpu, factors, corrected, smile);
  static constexpr int most_joined = joined_slices<Real>(on_gpu, factors, corrected, smile);
  static constexpr bool taped = uses_tape(on_gpu, factors);
};

/// Calls `body` with the Variant that runs `program`.
template <class Real, class Body>
void with_variant(const Program<Real>& program, const Body& body) {
  const auto with_factors = [&]<int factors>(std::integral_constant<int, factors>) {
    const auto with_smile = [&]<bool smile>(std::bool_constant<smile>) {
      constexpr int compiled = factors == 1 ? compiled_factors(1, smile) : factors;
      if (program.predictor_corrector) {
        body(Variant<Real, compiled, true, smile>{});
      } else {
        body(Variant<Real, compiled, false, smile>{});
      }
    };
    program.smile ? with_smile(std::true_type{}) : with_smile(std::false_type{});
  };
  switch (compiled_factors(program.factors, program.smile)) {
    case 3:
      return with_factors(std::integral_constant<int, 3>{});
    case 6:
      return with_factors(std::integral_constant<int, 6>{});
    case any_factors:
      return with_factors(std::integral_constant<int, any_factors>{});
    default:
      return with_factors(std::integral_constant<int, 1>{});
  }
}

}  // namespace gridstride::finance::rates
