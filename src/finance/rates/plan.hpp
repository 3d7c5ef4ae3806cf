#pragma once

#include <cstdint>
#include <vector>

#include "finance/pricing/simulate.hpp"
#include "finance/rates/panel_schedule.hpp"
#include "finance/rates/payoff_tables.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance::rates {

/// Where a simulation's results lie among its outputs, and their units.
struct OutputLayout {
  /// Output t is the price of trade t at unit notional. The Greeks are those of the book over this.
  double largest_notional = 1;
  /// With a dated model, these are the outputs for the derivative by each exercise opportunity's residual.
  std::vector<int> residuals{};
  /// For scripts, each of these adds `slope` times an output to the derivative by a node of the curves.
  struct ByNode {
    int output;
    std::size_t node;
    double slope;
  };
  std::vector<ByNode> by_node{};
  /// Output `deltas + i` is the derivative by log(L_i + d), for i below `rates`.
  int deltas = 0;
  int rates = 0;
  /// For each Timeline::vega_row(), output `first + s` is the derivative by the volatility of slot s, or with
  /// a smile by its log, for s from -periods_live_after_start up to `slots`. A forward whose period has begun
  /// has a negative slot, and the volatility of slot 0.
  struct VegaRow {
    int first;
    int slots;
  };
  std::vector<VegaRow> vegas;
  /// These two are Program::forward_outputs and Program::variance_outputs.
  int by_forward = 0;
  int by_variance = 0;
  int steps = 0;
  int periods_live_after_start = 0;
  int count = 0;
  /// A plan for bounds has none of those outputs, but two for each of these trades (bounds.hpp).
  std::vector<std::size_t> bounded{};
};

/// Returns how much each of a step's draws matters, for the order of Sobol's dimensions.
std::vector<double> draw_importance(const Problem& problem);

/// Owns the tables of a Program.
template <class Real>
class Plan {
 public:
  Plan(const Problem& problem, const Simulation& simulation, const RunOptions& options);

  [[nodiscard]] const OutputLayout& layout() const { return layout_; }
  [[nodiscard]] int outputs() const { return layout_.count; }
  [[nodiscard]] const std::vector<Quad<Real>>& constants() const { return constants_; }
  [[nodiscard]] const std::vector<PanelConstants>& panel_constants() const { return panel_constants_; }
  [[nodiscard]] const Stages& stages() const { return payoffs_.stages; }
  /// A plan for bounds has a fit for each stage, and other plans have none.
  [[nodiscard]] const std::vector<Regressions>& fits() const { return fits_; }
  /// The plan runs one in this many of the run's paths.
  [[nodiscard]] int thinning() const { return thinning_; }

  /// Turns a recording plan into one for the bounds of its trades, which are those at `indices` in `book`.
  void find_bounds(std::span<const Position> book, const std::vector<std::size_t>& indices, int thinning);

  /// A rough count of the instructions in one path, for sizing rounds of work.
  [[nodiscard]] double cost() const;

  /// `place` turns each vector into a pointer that the back end can read.
  template <class Place>
  [[nodiscard]] Program<Real> program(const Place& place) const {
    Program<Real> program = shape_;
    program.draws = draws_.view(place);
    program.periods = place(periods_);
    program.starts = place(starts_);
    program.constants = place(constants_);
    program.scales = place(scales_);
    program.slices = place(slices_);
    program.variance_steps = place(variance_steps_);
    program.forward_panels = place(forward_panels_);
    program.reverse_panels = place(reverse_panels_);
    program.panel_constants = place(panel_constants_);
    program.payoffs = payoffs_.view(place);
    return program;
  }

 private:
  void add_scales(const Problem& problem);
  void add_panel_constants(const Problem& problem);
  int add_diagonal_scales(const Problem& problem, const Panel& panel);
  void add_rates(const Problem& problem);
  void add_variance(const Problem& problem);
  void lay_out_memory(const Problem& problem, const RunOptions& options);
  void lay_out_outputs(const Problem& problem);
  int lay_out_vegas(const Problem& problem, int first);

  int factors_;
  int compiled_factors_;
  int slice_depth_;
  PayoffTables<Real> payoffs_;
  random::DrawTables<Real> draws_;
  Program<Real> shape_{};
  OutputLayout layout_;
  std::vector<Period<Real>> periods_;
  std::vector<Quad<Real>> starts_;
  std::vector<Quad<Real>> constants_;
  std::vector<Quad<Real>> scales_;
  std::vector<Slice<Real>> slices_;
  std::vector<VarianceStep<Real>> variance_steps_;
  std::vector<Panel> forward_panels_;
  std::vector<Panel> reverse_panels_;
  std::vector<PanelConstants> panel_constants_;
  std::vector<Regressions> fits_;
  int thinning_ = 1;
};

template <class Real>
void simulate_on_gpu(runtime::Gpu& gpu, const Plan<Real>& plan, montecarlo::Workload work,
                     montecarlo::BatchSums& sums, Recording<Real> samples);

}  // namespace gridstride::finance::rates
