#pragma once

#include <map>

#include "finance/rates/scripted/forwards.hpp"

namespace gridstride::finance::rates {

/// Amounts of the bonds that mature at points of the grid.
struct BondAmounts {
  /// No two have the same bond.
  std::vector<std::pair<int, double>> amounts{};
  /// The derivative by an amount of each of these bonds is added to its output.
  std::vector<script::BondTerm> marks{};
};

/// The right to take some amounts of a few bonds in a row.
struct BondOption {
  std::array<double, script::option_bonds> amounts;
  double notional;
  /// This takes the derivative by the first amount, unless it is negative.
  int output;
};

/// Forwards that the routines of script/kernel/curve_tables.hpp step. They keep the curve of every point, so
/// it can be read at any time after the path has reached it.
class RoutineForwards final : public Forwards {
 public:
  RoutineForwards(const Problem& problem, const script::PathSetting& setting, double horizon);

  Value deflated_bond(int grid_point) override;
  [[nodiscard]] int last_bond() const { return layout.rates; }

  /// Returns a new output for the derivative by an amount that has these derivatives by the nodes of the
  /// curves, or -1 if none is needed.
  int output_for(std::span<const GridOption::Slope> slopes);

  /// The rest give deflated values at a time at which the path has stopped.
  Value value_of(const BondAmounts& amounts, double time);
  Value value_of(std::span<const BondOption> options, int first_bond, double time);

  /// These work on an array of weights by bond, which must be zero again when they are closed. If they are
  /// `replayed`, any script::Replay of their blocks does all of them again.
  void open_weights(bool replayed);
  void add_to_weights(const BondAmounts& amounts, const Value& multiple);
  Value value_of_weights(int first_bond, int last_bond, double time);
  void close_weights();

 protected:
  void step(int n) override;

 private:
  Value call(script::Op op, script::CurveRoutine routine, std::size_t position, const Value& a,
             const Value& b);
  /// Adds a list on the curve of a point, and returns its position.
  std::size_t add_list(const BondAmounts& amounts, int point);

  script::CurveLists& lists_;
  /// Each point has the node that writes its curve, which whatever reads that must follow.
  std::vector<Value> written_;
  std::map<int, Value> bonds_;
  Value weights_written_;
};

}  // namespace gridstride::finance::rates
