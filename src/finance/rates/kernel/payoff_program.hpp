/// The tables into which a rates book is compiled. Unless noted, a range excludes its `last` or `end`.
#pragma once

#include <array>

#include "finance/exercise/exercise_rule.hpp"

namespace gridstride::finance::rates {

/// Forwards are advanced this many at a time.
inline constexpr int group_size = 4;

/// Four numbers that a GPU thread loads in one instruction.
template <class Real>
struct alignas(16) Quad : std::array<Real, 4> {};

/// A simulation date on which payoffs are valued or exercise is decided, with its ranges in their tables.
struct alignas(16) EventDate {
  /// Forwards before this index have stopped moving, and from this date on enter only the numeraire.
  int period;
  /// The `period` of the previous event date, or 0 for the first.
  int previous;
  /// The end of the forwards that its payoffs read.
  int last;
  /// The number of steps before this date.
  int step;
  /// The payoffs' derivative by forward i is added to the path's history at `seeds + i`.
  int seeds;
  int first_swap;
  int last_swap;
  int first_block;
  int last_block;
  int first_strip;
  int last_strip;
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

/// A block has up to this many quads of options, which one pass along the curve values.
inline constexpr int block_quads = 4;

/// The cash flows of a block's options, as a matrix that Payoffs::rows holds from `first` on. For each quad
/// there is the multiple of the bond at the event date's `period`. Then, for each group of forwards from
/// there on, and each quad whose `ends` it has not reached, there are the multiples of the four floating
/// coupons.
struct alignas(16) BlockRows {
  /// These do not rise, and are 0 for quads that the block lacks.
  std::array<int, block_quads> ends;
  int first;
  int count;
};

/// Options of one event date, on any cash flows.
struct alignas(16) Block {
  BlockRows flows;
  /// These carry the options' residuals (grid_option.hpp). A model without dates has none.
  BlockRows carriers;
  /// The range of its quads in Payoffs::option_quads.
  int first_quad;
  int quads;
};

/// The terms of four options. No trade has two of them.
template <class Real>
struct alignas(16) OptionQuad {
  /// This fraction of an option is decided on the date, and exercised if it is worth more than its floor. It
  /// is negative for an option that the trade has sold, as a collar has its floor.
  Quad<Real> shares;
  Quad<Real> floors;
  /// Each trade's notional, as a fraction of the largest in the book.
  Quad<Real> weights;
  /// The outputs for each trade's price, and for the derivative by each option's residual.
  Quad<int> trades;
  Quad<int> residuals;
  /// The range in Payoffs::exercises, or in Payoffs::records if the path records samples, of its first
  /// options. It is empty unless they are Bermudans, which share no quad with others.
  int first_decision;
  int decisions;
};

/// One exercise decision of a Bermudan. The integers are slots, counted from Program::alive, that hold the
/// fraction still unexercised: at the start of the exercise date, before this decision, and after it.
struct alignas(16) ExerciseDecision {
  int date;
  int before;
  int after;
  /// The rule's other variables are the drift weights of these two forwards. If the variance is random, the
  /// factor on the volatilities takes the place of the second.
  int near_forward;
  int far_forward;
  ExerciseRule rule;
};

/// One Stage of a Bermudan, whose samples a path records.
struct alignas(16) StageRecord {
  int stage;
  int near_forward;
  int far_forward;
  /// The offset of the stage's draws in the path's history, and their number.
  int draws;
  int draw_count;
  /// The offset in Payoffs::directions of what each of those draws adds to the shocks.
  int directions;
};

/// Caplets and floorlets of one event date, whose cash flows span the one or two periods from `first` up to
/// `last`. No trade has two of them.
struct alignas(16) Strip {
  int first;
  int last;
  /// Its range in Payoffs::caplets, padded to a whole number of warps.
  int first_caplet;
  int last_caplet;
};

/// An option on `bond` times the bond at its strip's start, plus multiples of the two floating coupons.
template <class Real>
struct alignas(16) Caplet {
  Real bond;
  Real first_coupon;
  Real second_coupon;
  /// This is its share times its trade's weight, as OptionQuad has them.
  Real weight;
};

template <class Real>
struct alignas(16) CapletOutputs {
  Real share;
  /// These are as in OptionQuad, or -1 for padding.
  int trade;
  int residual;
};

template <class Real>
struct Payoffs {
  const EventDate* events;
  const Swap* swaps;
  const SwapPayoff<Real>* swap_payoffs;
  /// For each entry of `swap_payoffs`, the output that it adds to, which is the index of its trade.
  const int* payoff_outputs;
  const Block* blocks;
  const Quad<Real>* rows;
  const OptionQuad<Real>* option_quads;
  const ExerciseDecision* exercises;
  const StageRecord* records;
  const Quad<Real>* directions;
  const Strip* strips;
  const Caplet<Real>* caplets;
  const CapletOutputs<Real>* caplet_outputs;
};

}  // namespace gridstride::finance::rates
