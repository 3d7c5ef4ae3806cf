#pragma once

#include "finance/rates/scripted/forwards.hpp"

namespace gridstride::finance::rates {

/// Forwards whose every operation is in the graph, so that a path can be replayed on other draws, and
/// compiled.
class ForwardSteps final : public Forwards {
 public:
  /// It keeps a reference to the draws too. It moves the forwards up to the time `horizon`.
  ForwardSteps(const Problem& problem, const script::PathSetting& setting, double horizon);

  Value deflated_bond(int grid_point) override;

 protected:
  void step(int n) override;

 private:
  Value scale_of(int n, int i);

  script::DrawStream& draws_;
  bool corrected_;
  bool has_vegas_;
  /// Each list has an entry for each forward. The first has its x, and the second 1 / (1 - τ d).
  std::vector<Value> states_;
  std::vector<Value> discount_scales_;
  std::vector<Value> by_log_volatility_;
  /// It is [forward][factor].
  std::vector<Value> loadings_;
  /// These are the deflated bonds that have been found at this point.
  std::vector<Value> bonds_{1};
  /// A forward that does not move sends its vega of zero here.
  int spare_output_;
};

}  // namespace gridstride::finance::rates
