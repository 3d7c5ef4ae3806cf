#pragma once

#include "finance/assets/trade_tables.hpp"
#include "finance/pricing/simulate.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance::assets {

/// One of the trades that a plan was made from, or its Contract::correction.
struct SimulatedPart {
  std::size_t trade;
  bool is_correction;

  [[nodiscard]] const Contract& in(std::span<const Contract> book) const {
    return is_correction ? book[trade].correction[0] : book[trade];
  }
};

/// Where a simulation's results lie among its outputs.
struct OutputLayout {
  /// There is one for each of the kernel's trades.
  std::vector<SimulatedPart> parts;
  /// The model's outputs are those of the book over this.
  double largest_notional;
  ModelLayout model;
};

/// Owns the tables of a Program. Any part of a timeline's book runs on the same draws.
template <class Real>
class Plan {
 public:
  /// It takes the trades that need paths, or for upper bounds those with an exercise rule.
  Plan(const SteppedMarket& stepped, std::span<const Contract> book, const Simulation& simulation,
       const RunOptions& options, InnerUse use);

  [[nodiscard]] OutputLayout layout() const { return {parts_, trades_.largest_notional, model_.layout}; }
  /// The gap between two close bounds has little noise, and each of its paths has many inner ones.
  [[nodiscard]] int thinning() const { return shape_.finds_gaps ? 64 : 1; }
  [[nodiscard]] int outputs() const { return shape_.outputs; }
  /// A rough count of the instructions in one path, for sizing rounds of work.
  [[nodiscard]] double cost() const;

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Program<Real> program(const Place& place) const {
    Program<Real> program = shape_;
    program.model.draws = draws_.view(place);
    model_.point_to_tables(program.model, place);
    program.trades = place(trades_.trades);
    program.legs = place(trades_.legs);
    program.schedule = place(trades_.schedule);
    program.stages = place(trades_.stages);
    program.rules = place(trades_.rules);
    return program;
  }

 private:
  void lay_out_memory(int factors);

  std::vector<SimulatedPart> parts_;
  TradeTables<Real> trades_;
  ModelTables<Real> model_;
  random::DrawTables<Real> draws_;
  Program<Real> shape_{};
};

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, const montecarlo::Workload& work,
                     montecarlo::BatchSums& sums, Recording<Real> samples);

}  // namespace gridstride::finance::assets
