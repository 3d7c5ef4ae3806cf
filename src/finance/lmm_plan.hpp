#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "finance/correlation.hpp"
#include "finance/lmm_model.hpp"
#include "finance/lmm_program.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance {

/// The number of steps up to the book's last fixing.
int steps_needed(std::span<const GridTrade> book);

/// Where a simulation's results lie among its outputs, and their units.
struct OutputLayout {
  /// Output t is the price of trade t at unit notional. The Greeks are those of the book over this.
  double largest_notional = 1;
  /// Output `deltas + i` is the derivative by log(L_i + d), for i below `rates`.
  int deltas = 0;
  int rates = 0;
  /// Output `vega[n] + i` is the derivative by the volatility of forward i over step n, for i below
  /// `vega_end[n]`. Unless vegas are kept by step, the steps share one output for each value of i - n.
  std::vector<int> vega;
  std::vector<int> vega_end;
  int count = 0;
};

/// Owns the tables of a Program.
template <class Real>
class Plan {
 public:
  Plan(const Model& model, std::span<const GridTrade> book, const Simulation& simulation, std::int64_t paths,
       bool for_gpu);

  [[nodiscard]] const OutputLayout& layout() const { return layout_; }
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
    program.dates = place(dates_);
    program.swaps = place(swaps_);
    program.claims = place(claims_);
    program.claim_outputs = place(claim_outputs_);
    return program;
  }

 private:
  void add_claims(std::span<const GridTrade> book);
  void add_panels(const Model& model, int steps, int deepest);
  void add_scales(const Model& model, const Panel& panel);
  void add_rates(const Model& model);
  void lay_out_memory(const Model& model, int steps, bool taped);
  void lay_out_outputs(int trades, bool by_step);

  Factors factors_;
  random::DrawTables<Real> draws_;
  Program<Real> shape_{};
  OutputLayout layout_;
  std::vector<Period<Real>> periods_;
  std::vector<Quad<Real>> loadings_;
  std::vector<Quad<Real>> scales_;
  std::vector<Real> root_lengths_;
  std::vector<Panel> panels_;
  std::vector<Date> dates_;
  std::vector<Swap> swaps_;
  std::vector<Claim<Real>> claims_;
  std::vector<int> claim_outputs_;
};

}  // namespace gridstride::finance
