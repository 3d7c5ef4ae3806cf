/// A model and a book compiled into tables, which every back end runs in the same way for each path.
/// docs/engine.md explains the method.
#pragma once

#include <array>
#include <type_traits>

#include "core/portable.hpp"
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

/// A run of steps, and the valuation dates that it reaches.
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
  /// Its dates end here in Program::dates, and start where those of the panel before end.
  int dates_end;
};

/// A grid date on which claims are valued.
struct alignas(16) Date {
  int period;
  /// The period of the Date before, or 0.
  int previous;
  int first_swap;
  int last_swap;
};

/// The swap from a Date up to period `end`, and the claims on it: a multiple of four.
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
  const Date* dates;
  const Swap* swaps;
  const Claim<Real>* claims;
  /// The output, which is the trade, that each claim adds to.
  const int* claim_outputs;

  int panel_count;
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
