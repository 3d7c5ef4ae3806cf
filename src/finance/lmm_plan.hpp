#pragma once

#include <cstdint>
#include <vector>

#include "finance/lmm_payoffs.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance {

/// Where a simulation's results lie among its outputs, and their units.
struct OutputLayout {
  /// Output t is the price of trade t at unit notional. The Greeks are those of the book over this.
  double largest_notional = 1;
  /// Output `residuals + r` is the derivative by the residual of the book's right r.
  int residuals = 0;
  /// Output `deltas + i` is the derivative by log(L_i + d), for i below `rates`.
  int deltas = 0;
  int rates = 0;
  /// Output `vegas[c] + s` is the derivative by the volatility of slot s over calendar interval c, for s from
  /// -linger up to `rates` - 1. A forward that lingers has a negative slot, and the volatility of slot 0.
  std::vector<int> vegas;
  int linger = 0;
  int count = 0;
};

/// What a plan is run for.
struct Purpose {
  std::int64_t paths;
  Greeks greeks;
  bool on_gpu;
  /// The paths record samples for fit_exercise_rules().
  bool training = false;
};

/// Owns the tables of a Program.
template <class Real>
class Plan {
 public:
  Plan(const Problem& problem, const Simulation& simulation, const Purpose& purpose);

  [[nodiscard]] const OutputLayout& layout() const { return layout_; }
  [[nodiscard]] const Payoffs<Real>& payoffs() const { return payoffs_; }
  /// A rough count of the instructions in one path, for sizing rounds of work.
  [[nodiscard]] double cost() const;

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Program<Real> program(const Place& place) const {
    Program<Real> program = shape_;
    program.draws = draws_.view(place);
    program.periods = place(periods_);
    program.loadings = place(loadings_);
    program.scales = place(scales_);
    program.root_lengths = place(root_lengths_);
    program.panels = place(panels_);
    program.fixtures = place(payoffs_.fixtures);
    program.swaps = place(payoffs_.swaps);
    program.claims = place(payoffs_.claims);
    program.claim_outputs = place(payoffs_.claim_outputs);
    program.blocks = place(payoffs_.blocks);
    program.block_rows = place(payoffs_.block_rows);
    program.holdings = place(payoffs_.holdings);
    program.links = place(payoffs_.links);
    program.choices = place(payoffs_.choices);
    return program;
  }

 private:
  void add_panels(const Problem& problem, int deepest);
  void add_scales(const Problem& problem, const Panel& panel);
  void add_rates(const Problem& problem);
  void lay_out_memory(const Problem& problem, const Purpose& purpose);
  void lay_out_outputs(const Problem& problem);

  int factors_;
  Payoffs<Real> payoffs_;
  random::DrawTables<Real> draws_;
  Program<Real> shape_{};
  OutputLayout layout_;
  std::vector<Period<Real>> periods_;
  std::vector<Quad<Real>> loadings_;
  std::vector<Quad<Real>> scales_;
  std::vector<Real> root_lengths_;
  std::vector<Panel> panels_;
};

}  // namespace gridstride::finance
