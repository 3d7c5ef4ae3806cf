#pragma once

#include "finance/assets/scripted/step_constants.hpp"

namespace gridstride::finance::assets {

/// The time steps of one asset in a script's graph. kernel/model_program.hpp explains the names.
class AssetSteps {
 public:
  using Value = script::Value;

  /// It keeps references to its arguments.
  AssetSteps(script::Graph& graph, const SteppedMarket& stepped, const ModelTables<double>& tables,
             StepConstants& constants, int place, Greeks greeks);

  /// Does what comes before step n, if a segment starts there.
  void enter_segment(int n);
  /// The `normal` is the asset's correlated draw, and the `dual` is as in Path::duals(). This returns the
  /// draw as the adjoint is to find it again, which for an Euler step needs no tape.
  Value euler_step(int n, const Value& normal, const Value& dual);
  void heston_step(int n, const Value& normal, const Value& own_normal, const Value& dual,
                   const Value& by_correlations);
  /// Completes an Euler step, whose draw has the same derivatives as `by_correlations`.
  void finish_euler_step(int n, const Value& by_correlations);

  /// Returns the price after step n, on a date with this level.
  Value price(int n, const Level<double>& level);
  [[nodiscard]] const Value& variance() const { return variance_; }

  /// These are the price today, and two inputs: a move of that price alone, and of the starting x.
  Value price_today;
  Value by_price_today;
  Value by_start;
  /// It is the likelihood ratio of a move in the starting x, once the first period is over.
  Value score = 0;

 private:
  /// A slice of local volatility.
  struct Slice {
    int table;
    Value per_spacing;
    Value offset;
  };

  void add_to_score(int n, const Value& volatility, const Value& slope, const Value& curvature,
                    const Value& root_length, const Value& normal, const Value& dual);

  script::Graph& graph_;
  const SteppedMarket& stepped_;
  const ModelTables<double>& tables_;
  StepConstants& constants_;
  int place_;
  const AssetRow<double>& row_;
  bool all_greeks_;
  /// Whether the volatility is never so low that a step's draw is lost in the rounding of x.
  bool retraces_ = true;

  Value x_;
  Value variance_;
  Value constant_volatility_;
  Value by_volatility_;
  Slice slice_{};
  Value escrow_ = 0;
  std::array<Value, segment_sums> by_segment_{};
  Value deviation_;
  /// These are the parts of the score so far. AssetAdjoint explains the first three.
  Value tangent_ = 1;
  Value bend_ = 0;
  double left_ = 1;
  Value noise_ = 0;
};

}  // namespace gridstride::finance::assets
