/// The tables of the interpreter's routines for a curve of forward rates.
///
/// A graph of single operations spends most of its time on being built and decoded. Exposure needs the whole
/// curve at every date, so its graphs leave the model's steps and all sums over bonds to routines. Those keep
/// their arrays in a reserved part of the path's memory, and have adjoints of their own. An "address" is a
/// place in that part.
#pragma once

#include <cstdint>

namespace gridstride::finance::script {

/// An operation's whole number has one of these in its low bits, and above them the position of its CurveStep
/// or BondList.
enum class CurveRoutine : std::uint8_t {
  /// These two write the forwards and their deflated bonds: today, and after a step. A step's operand is the
  /// factor on its volatilities.
  start,
  step,
  /// It gives the value of a list of bonds.
  bond_sum,
  /// It gives the sum of some options, each on the same few bonds in a row.
  options,
  /// These work on one array of weights by bond. The second adds its operand times a list's amounts, and the
  /// third gives the value of the weights from bond `first` up to `end`.
  clear_weights,
  add_to_weights,
  weighted_sum
};
inline constexpr int routine_bits = 3;

/// An option's row of the look-up table has its amounts of this many bonds, and then its notional.
inline constexpr int option_bonds = 4;

/// Each of the last five is such that forward i has that plus i.
struct CurveStep {
  /// The first forward that moves, and the address of the bond that matures at its start.
  int first;
  int first_bond;
  /// This is the number of the step's first draw, and the address at which it leaves the sums of its drifts.
  int draws;
  int sums;
  /// This is the place in the look-up table of what the vegas are multiplied by, unless there is a smile. The
  /// first forward has its own factor, in the next place.
  int vega_factor;
  int scales;
  int vega_outputs;
  /// These are the addresses of the forwards' states before and after, and of the bonds that mature at their
  /// ends.
  int before;
  int after;
  int bonds;
};

/// Its terms from `first` up to `marks` have different bonds, and amounts in the look-up table from `amounts`
/// on. Those from `marks` up to `end` send the derivative by an amount of their bond to an output. Options
/// have only marks.
struct BondList {
  int first;
  int marks;
  int end;
  int amounts;
  /// At the list's time, the bonds after `last_matured` have the address `live` plus their number.
  int last_matured;
  int live;
};

struct BondTerm {
  int bond;
  int output;
};

struct CurveShape {
  int forwards;
  /// The loadings have this many for each forward: 1, 3, or else as many as the model has `factors`.
  int padded_factors;
  int factors;
  bool corrected;
  bool smile;
  bool has_adjoint;
  bool has_vegas;
  /// These are places in the look-up table. The second has each forward's 1 / (1 - τ d).
  int loadings;
  int discount_scales;
  int states_today;
  /// These are addresses. The last has room for four sums for each factor.
  int drift_weights;
  int state_adjoints;
  int weights;
  int weight_adjoints;
  int spare;
  /// These are the first outputs of OutputLayout::deltas and OutputLayout::by_forward.
  int deltas;
  int by_forward;
  /// A bond's adjoint is this far after it.
  int to_adjoint;
};

struct CurveTables {
  CurveShape shape;
  const CurveStep* steps;
  const BondList* lists;
  const BondTerm* terms;
  /// These are the addresses at which the bonds stay once they have matured.
  const int* addresses;
  int list_count;
  int term_count;
};

}  // namespace gridstride::finance::script
