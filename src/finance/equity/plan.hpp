#pragma once

#include <cstdint>

#include "finance/equity/event_tables.hpp"
#include "finance/pricing/simulate.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance::equity {

/// Returns the number of normal draws in a step.
int factor_count(const EquityModel& model);

/// Where a simulation's results lie among its outputs.
struct OutputLayout {
  Numeraire numeraire;
  /// This is EventTables::trades.
  std::vector<int> trades;
  /// The book's Sensitivity values start here. They are those of the book over `largest_notional`.
  int sensitivities;
  double largest_notional;
};

/// Owns the tables of a Program. Any part of a timeline's book runs on the same draws.
template <class Real>
class Plan {
 public:
  Plan(const EquityModel& model, const Timeline& timeline, std::span<const Contract> book,
       Numeraire numeraire, const Simulation& simulation, const RunOptions& options);

  [[nodiscard]] OutputLayout layout() const {
    return {numeraire_, tables_.trades, tables_.outputs, tables_.largest_notional};
  }
  static int thinning() { return 1; }
  [[nodiscard]] int outputs() const { return shape_.outputs; }
  /// A rough count of the instructions in one path, for sizing rounds of work.
  [[nodiscard]] double cost() const;

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Program<Real> program(const Place& place) const {
    Program<Real> program = shape_;
    program.draws = draws_.view(place);
    program.steps = place(steps_);
    program.companion_steps = place(companion_steps_);
    program.events = place(tables_.events);
    program.updates = place(tables_.updates);
    program.settlements = place(tables_.settlements);
    program.payoffs = place(tables_.payoffs);
    return program;
  }

 private:
  /// `lengths` are those of each event's steps.
  void add_companions(const Heston& model, const Simulation& simulation, std::span<const double> lengths);

  Numeraire numeraire_;
  EventTables<Real> tables_;
  std::vector<Step<Real>> steps_;
  std::vector<CompanionSteps<Real>> companion_steps_;
  random::DrawTables<Real> draws_;
  Program<Real> shape_{};
};

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, const montecarlo::Workload& work,
                     montecarlo::BatchSums& sums, Recording<Real> samples);

}  // namespace gridstride::finance::equity
