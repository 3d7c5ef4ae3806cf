/// A model and a book compiled into tables, which every back end runs in the same way for each path.
/// docs/engine.md explains the method.
#pragma once

#include <array>
#include <type_traits>

#include "finance/exercise_rule.hpp"
#include "gridstride/device/detail/portable.hpp"
#include "gridstride/simulation.hpp"
#include "random/draws.hpp"

namespace gridstride::finance {

/// Forwards are advanced this many at a time.
inline constexpr int group_size = 4;
/// A panel advances the whole curve by 1, 4 or this many steps, for one load and store of each forward.
inline constexpr int max_depth = 8;
/// As a compile-time factor count: any number, with the drift sums in memory and not in registers.
inline constexpr int any_factors = 0;

/// The compiled variant that serves a model's factor count. Spare factors have no loading.
constexpr int compiled_factors(int factors) {
  for (const int compiled : {1, 3, 6}) {
    if (factors <= compiled) return compiled;
  }
  return any_factors;
}

/// Deep panels pay on a GPU, as long as their steps' sums fit in its registers.
constexpr int deepest_panel(bool gpu, int compiled) {
  if (gpu && compiled == 1) return max_depth;
  return gpu && compiled == 3 ? 4 : 1;
}

/// Whether the reverse sweep reads the drift weights from a tape, and does not rebuild them. A CPU's cache
/// has room for one; a GPU has the bandwidth only where the factors make each step slow.
constexpr bool uses_tape(bool gpu, int compiled) {
  return !gpu || compiled == any_factors;
}

/// Four numbers that a GPU thread loads in one instruction.
template <class Real>
struct alignas(16) Quad : std::array<Real, 4> {};

template <class Real>
struct alignas(16) Period {
  /// Today's state: -log2(τ (L + d) / (1 - τ d)).
  Real start;
  Real accrual;
  /// τL / (1 + τL) is `scale` times the forward's drift weight, plus `shift`.
  Real scale;
  Real shift;
};

/// A run of steps, and the fixtures that it reaches.
struct alignas(16) Panel {
  int step;
  /// Its steps; 0 for the first panel, which only values today's claims.
  int depth;
  /// The forwards that it advances: whole groups, from `first` up to `last`. Fixed ones have no volatility.
  int first;
  int last;
  /// Where its scales start in Program::scales.
  int scales;
  /// The output for forward i over its step t is `vega + i - t`.
  int vega;
  /// Where the curve is saved after it, in the path's history, or -1.
  int checkpoint;
  /// Its fixtures end here in Program::fixtures, and start where those of the panel before end.
  int fixtures_end;
};

/// A point in time at which something is decided.
struct alignas(16) Fixture {
  /// The forwards before this one have stopped moving, and no claim from here on is on them.
  int period;
  /// The same of the fixture before, or 0.
  int previous;
  int first_swap;
  int last_swap;
  int first_block;
  int last_block;
};

/// The swap from a fixture up to period `end`, and the claims on it: a multiple of four.
struct alignas(16) Swap {
  int end;
  int first_claim;
  int last_claim;
};

/// A claim pays max(floating · floating leg + fixed · annuity, floor). A swaption or a swap is one claim; a
/// cap or a floor is one for each period.
template <class Real>
struct alignas(16) Claim {
  Real floating;
  Real fixed;
  Real floor;
  /// Its notional, as a share of the book's largest.
  Real weight;
};

/// Rights are valued this many at a time (lmm_rights.hpp).
inline constexpr int block_size = 8;

/// Rights that are decided at one fixture, on flows at the grid's points from `first` to `last`.
struct alignas(16) Block {
  int first;
  int last;
  /// In Program::block_rows: each right's multiple of the first bond, then of each period's floating coupon.
  int rows;
  /// Where they start in Program::choices, or -1 if they are not Bermudans.
  int choices;
};

template <class Real>
struct alignas(16) BlockRow : std::array<Real, block_size> {};

/// A `share` of a right is decided here: it is exercised if its value is above `floor`.
template <class Real>
struct alignas(16) Holding {
  Real share;
  Real floor;
  /// As for a Claim.
  Real weight;
};

/// The outputs that a right adds to.
struct Links {
  int trade;
  int residual;
};

/// One decision of a Bermudan. The others are slots for how much of it the path still holds: as the date
/// begins, before this decision, and after it.
template <class Real>
struct alignas(16) Choice {
  ExerciseRule<Real> rule;
  int date;
  int before;
  int after;
};

template <class Real>
struct Program {
  random::Draws<Real> draws;
  const Period<Real>* periods;
  /// [forward][loading_quads]
  const Quad<Real>* loadings;
  /// σ √(τ log2 e), by [panel][group][step][forward in the group], with room to read a group past each end.
  const Quad<Real>* scales;
  /// √τ of each step.
  const Real* root_lengths;
  const Panel* panels;
  const Fixture* fixtures;
  const Swap* swaps;
  const Claim<Real>* claims;
  /// The output, which is the trade, that each claim adds to.
  const int* claim_outputs;
  const Block* blocks;
  const BlockRow<Real>* block_rows;
  /// [block][right in the block]
  const Holding<Real>* holdings;
  const Links* links;
  const Choice<Real>* choices;

  int panel_count;
  int block_count;
  /// The forwards that a path holds: a multiple of group_size.
  int rates;
  int loading_quads;
  bool predictor_corrector;
  Greeks greeks;

  int outputs;
  /// The first output of the deltas.
  int deltas;

  /// Values that a path needs close at hand: its curve, the adjoint, and with any_factors the drift sums.
  int state_size;
  /// Values written once and read later: the draws, which the drift sums replace, then what follows here.
  int history_size;
  int alive;
  /// What a training path records: `sample_values` numbers, and otherwise none.
  int samples;
  int sample_values;
  int corrections;
  int deflators;
  /// The drift weights, in the order of `scales`.
  int tape;
};

/// What is fixed at compile time for a kernel.
template <int factor_count, bool corrected>
struct Variant {
  static constexpr int factors = factor_count;
  static constexpr bool predictor_corrector = corrected;
  static constexpr int deepest = deepest_panel(on_gpu, factors);
  static constexpr bool taped = uses_tape(on_gpu, factors);
};

/// Calls `body` with the Variant that runs `program`.
template <class Real, class Body>
void with_variant(const Program<Real>& program, const Body& body) {
  const auto with_scheme = [&]<int factors>(std::integral_constant<int, factors>) {
    if (program.predictor_corrector) {
      body(Variant<factors, true>{});
    } else {
      body(Variant<factors, false>{});
    }
  };
  switch (compiled_factors(program.draws.factors)) {
    case 1:
      return with_scheme(std::integral_constant<int, 1>{});
    case 3:
      return with_scheme(std::integral_constant<int, 3>{});
    case 6:
      return with_scheme(std::integral_constant<int, 6>{});
    default:
      return with_scheme(std::integral_constant<int, any_factors>{});
  }
}

}  // namespace gridstride::finance
