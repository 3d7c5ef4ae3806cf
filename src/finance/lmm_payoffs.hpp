/// The tables that say what a book pays.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "finance/lmm_program.hpp"
#include "finance/regression.hpp"
#include "finance/timeline.hpp"

namespace gridstride::finance {

/// The part of a right's value on today's curve that its flows on the grid miss, in units of the bond at
/// their first point. The model pays it on that bond, and so reprices the curve exactly.
double residual(const Curve& curve, const Model& model, const Right& right, const GridFlows& spread);
/// Its derivative by each of the curve's quotes.
std::vector<double> residual_gradient(const Curve& curve, const Model& model, const Right& right);

/// A book, with the model and the steps that it is valued on.
struct Problem {
  const LiborMarketModel& given;
  const Model& model;
  const Factors& factors;
  const Timeline& timeline;
  std::span<const Position> book;
};

/// Output t is the price of trade t at unit notional, and the one after the trades is spare. Then comes one
/// for each right in turn: the derivative by its residual.
template <class Real>
struct Payoffs {
  explicit Payoffs(const Problem& problem);

  double largest_notional = 0;
  int outputs = 0;
  std::vector<Fixture> fixtures;
  /// For each fixture: the steps before it, the end of the forwards that it needs, and whether any of those
  /// is still moving.
  struct Need {
    int point;
    int reach;
    bool moving;
  };
  std::vector<Need> needs;

  std::vector<Swap> swaps;
  std::vector<Claim<Real>> claims;
  std::vector<int> claim_outputs;

  std::vector<Block> blocks;
  std::vector<BlockRow<Real>> block_rows;
  std::vector<Holding<Real>> holdings;
  std::vector<Links> links;
  std::vector<Choice<Real>> choices;
  /// Those of every Bermudan in turn.
  Decisions decisions;

 private:
  struct Entry;
  struct Point;
  void gather_rights(const Problem& problem, int trade, std::map<int, Point>& points);
  void add_swap(std::span<const Position> book, int end, const std::vector<int>& trades);
  void add_blocks(std::vector<Entry>& entries, int spare);
  void add_block(std::span<const Entry> entries, int spare);
};

}  // namespace gridstride::finance
