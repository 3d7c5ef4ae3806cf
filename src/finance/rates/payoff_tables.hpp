/// Compiles a book into the tables of payoffs and exercise decisions that the rates kernel reads.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "finance/exercise/regression.hpp"
#include "finance/rates/kernel/program.hpp"
#include "finance/rates/timeline.hpp"

namespace gridstride::finance::rates {

/// Returns the value on today's curve that is lost when an opportunity's cash flows are moved onto the grid
/// as `spread`, in units of the bond at their first grid point. The model adds this residual to the amount
/// paid at that point, and so reprices the curve exactly.
double residual(const Curve& curve, const Model& model, const ExerciseOpportunity& opportunity,
                const GridCashFlows& spread);
/// Returns the derivative of residual() by each of the curve's quotes.
std::vector<double> residual_gradient(const Curve& curve, const Model& model,
                                      const ExerciseOpportunity& opportunity);

/// A book, with the model and the steps that it is valued on.
struct Problem {
  const LiborMarketModel& given;
  const Model& model;
  const Factors& factors;
  const Timeline& timeline;
  std::span<const Position> book;
  /// This is the argument of Timeline::stages().
  double longest_stage = 0;
  /// Whether paths record the stages of the book, which is then all Bermudans, in place of valuing it.
  bool recording = false;
};

/// The payoff tables of a Program. Output t is the price of trade t at unit notional, and the output after
/// the last trade absorbs padding. Then each exercise opportunity has one for the derivative by its residual.
template <class Real>
struct PayoffTables {
  explicit PayoffTables(const Problem& problem);

  double largest_notional = 0;
  int outputs = 0;
  std::vector<EventDate> events;
  /// What an event date needs of the simulation: the number of steps before it, one past the last forward
  /// that its payoffs read, and whether any of those forwards is still moving.
  struct Need {
    int point;
    int forwards_needed;
    bool moving;
  };
  std::vector<Need> needs;

  std::vector<Swap> swaps;
  std::vector<SwapPayoff<Real>> swap_payoffs;
  std::vector<int> payoff_outputs;

  std::vector<Block> blocks;
  std::vector<BlockRow<Real>> block_rows;
  std::vector<OptionTerms<Real>> option_terms;
  std::vector<OutputIndices> links;
  std::vector<ExerciseDecision> exercises;
  int decisions = 0;

  /// Tables for recording have these in place of `exercises`.
  std::vector<StageRecord> records;
  std::vector<Real> directions;
  Stages stages;

 private:
  struct Entry;
  struct Point;
  void gather_opportunities(const Problem& problem, int trade, std::map<int, Point>& points);
  void gather_stages(const Problem& problem, int trade, std::map<int, Point>& points);
  void add_swap(std::span<const Position> book, int end, const std::vector<int>& trades);
  void add_blocks(std::vector<Entry>& entries, int spare);
  void add_block(std::span<const Entry> entries, int spare);
};

}  // namespace gridstride::finance::rates
