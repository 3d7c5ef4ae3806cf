/// Compiles a book into the tables of payoffs and exercise decisions that the rates kernel reads.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "finance/exercise/regression.hpp"
#include "finance/rates/kernel/program.hpp"
#include "finance/rates/timeline.hpp"

namespace gridstride::finance::rates {

/// Moving an opportunity's cash flows onto the grid loses some of their value on today's curves. The model
/// makes that up with a multiple, the residual, of a carrier, and so reprices the curves exactly. The carrier
/// is the annuity on which a projection's basis is paid, or else the bond at the first of the grid points.
///
/// This returns the carrier on the grid points of `spread`, the opportunity's own cash flows.
GridCashFlows carrier_on_grid(const Model& model, const RateOption& opportunity, const GridCashFlows& spread);
/// Returns the derivative of the residual by each node of the curves.
std::vector<double> residual_gradient(const CurveSet& curves, const Model& model,
                                      const RateOption& opportunity);

/// A book, with the model and the steps that it is valued on.
struct Problem {
  const LiborMarketModel& given;
  const Model& model;
  /// These are empty unless the model is dated.
  const CurveSet& curves;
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
  int add_rows(const Block& block, std::span<const Entry> entries, GridCashFlows Entry::* flows);
};

}  // namespace gridstride::finance::rates
