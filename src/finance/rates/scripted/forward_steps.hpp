#pragma once

#include "finance/rates/plan.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::rates {

/// The forwards of the LIBOR market model in a script's graph. They take the steps that kernel/step.hpp and
/// kernel/variance.hpp explain, and leave the outputs of an OutputLayout.
class ForwardSteps {
 public:
  using Value = script::Value;

  /// It keeps references to the problem's members, and to the graph and the draws. It moves the forwards up
  /// to the time `horizon`.
  ForwardSteps(const Problem& problem, const script::PathSetting& setting, double horizon);

  void advance_to(int point);
  /// Returns the price of the bond that matures at a point of the grid, over the bank account. That is a
  /// martingale, and once the bond has matured it stands still.
  Value deflated_bond(int grid_point);
  /// Returns the logarithm of the factor on the volatilities, if that is random.
  [[nodiscard]] std::optional<Value> log_volatility() const;

  /// More outputs may be added at its `count`.
  OutputLayout layout;

 private:
  void step(int n);
  Value volatility_factor(int n, const Value& normal);
  Value scale_of(int n, int i);

  Problem problem_;
  script::Graph& graph_;
  script::DrawStream& draws_;
  bool corrected_;
  bool has_vegas_;
  int point_ = 0;
  /// Each list has an entry for each forward. The first has its x, and the second 1 / (1 - τ d).
  std::vector<Value> states_;
  std::vector<Value> discount_scales_;
  std::vector<Value> by_log_volatility_;
  /// It is [forward][factor].
  std::vector<Value> loadings_;
  /// These are the deflated bonds that have been found at this point.
  std::vector<Value> bonds_{1};
  /// A forward that does not move sends its vega of zero here.
  int spare_output_ = 0;
  std::vector<VarianceStep<double>> variance_steps_;
  /// These are y and its variance, and the factor that the parts of one step share.
  Value log_factor_ = 0;
  Value its_variance_ = 0;
  Value held_factor_ = 1;
};

}  // namespace gridstride::finance::rates
