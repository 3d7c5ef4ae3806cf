/// Compiles a book into the tables of payoffs and exercise decisions that the rates kernel reads.
#pragma once

#include <span>
#include <vector>

#include "finance/rates/option_tables.hpp"
#include "finance/rates/problem.hpp"

namespace gridstride::finance::rates {

/// Owns the tables of Payoffs. Output t is the price of trade t at unit notional, and the output after the
/// last trade absorbs padding. With `residuals`, each exercise opportunity has one for the derivative by its
/// own.
template <class Real>
struct PayoffTables {
  PayoffTables(const Problem& problem, bool residuals, bool quarter_rules);

  /// Gives the caplets in strips their outputs for residuals, from `first` on, and returns the end of those.
  int place_strip_outputs(int first);

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Payoffs<Real> view(const Place& place) const {
    return {place(events),
            place(swaps),
            place(swap_payoffs),
            place(payoff_outputs),
            place(options.blocks),
            place(options.rows),
            place(options.option_quads),
            place(exercises),
            place(records),
            place(directions),
            place(options.strips),
            place(options.caplets),
            place(options.caplet_outputs)};
  }

  double largest_notional = 0;
  /// This leaves out the outputs of strips.
  int outputs = 0;
  /// With `residuals`, these are their outputs in the order of the book.
  std::vector<int> residual_outputs;
  /// The number of slots for what Bermudans have left, from Program::alive on.
  int alive_slots = 1;
  /// Their `seeds` are for the caller to fill in.
  std::vector<EventDate> events;

  std::vector<Swap> swaps;
  std::vector<SwapPayoff<Real>> swap_payoffs;
  std::vector<int> payoff_outputs;
  OptionTables<Real> options;
  std::vector<ExerciseDecision> exercises;
  /// Only tables for recording have these.
  std::vector<StageRecord> records;
  std::vector<Quad<Real>> directions;
  Stages stages;

 private:
  struct Point;
  struct Gathered;
  void gather_grid_trade(const Problem& problem, int trade, Gathered& gathered);
  void gather_europeans(const Problem& problem, int trade, Gathered& gathered);
  void gather_bermudan(const Problem& problem, int trade, Gathered& gathered);
  void gather_stages(const Problem& problem, int trade, Gathered& gathered);
  void add_decisions(const Gathered& gathered, bool quarter_rules);
  void form_strips(Gathered& gathered);
  void add_event(const Problem& problem, int point, Gathered& gathered);
  void add_swap(std::span<const Position> book, int end, const std::vector<int>& trades);
  /// Returns the entry for an observation, with its `residual` still an index into `residual_outputs`.
  [[nodiscard]] OptionEntry entry_of(const Problem& problem, int trade, const Observation& observation) const;

  /// The indices into `residual_outputs` of the caplets in strips, in the order of their outputs.
  std::vector<int> in_strips_;
};

}  // namespace gridstride::finance::rates
