/// From a simulation's raw outputs to Greeks by the model's inputs and by market quotes. All of it is linear,
/// so it applies to each batch of paths, and every Greek gets its own error.
#pragma once

#include <Eigen/Core>
#include <span>

#include "finance/greek_sums.hpp"
#include "finance/lmm_plan.hpp"
#include "finance/swaption_fit.hpp"
#include "gridstride/rates.hpp"
#include "parallel/batch_sums.hpp"

namespace gridstride::finance {

class RiskMap {
 public:
  /// `wanted` is not Greeks::none.
  RiskMap(const LiborMarketModel& given, const Model& model, Greeks wanted, int threads);

  /// What a simulation must find. Refitting the volatilities to a moved curve needs vegas even for a delta.
  [[nodiscard]] Greeks needed() const { return fit_.by_curve_quote.cols() > 0 ? Greeks::all : wanted_; }

  /// The sums of every Greek of `book`, from those of its outputs.
  [[nodiscard]] parallel::BatchSums apply(std::span<const Position> book, const OutputLayout& layout,
                                          const parallel::BatchSums& outputs) const;
  /// Of what apply() returned.
  [[nodiscard]] RateGreeks greeks(const GreekSums& sums) const;
  static GreekSums parallel_delta(const GreekSums& sums);

 private:
  void add_vegas(const OutputLayout& layout, std::span<const double> outputs,
                 Eigen::Ref<Eigen::VectorXd> by_slot, Eigen::VectorXd& by_knot) const;

  const LiborMarketModel& given_;
  const Model& model_;
  Greeks wanted_;
  int threads_;
  /// [curve quote][forward]
  Eigen::MatrixXd forwards_by_quote_;
  SwaptionFit::Sensitivities fit_;
  std::vector<KnotShare> slot_shares_;
};

}  // namespace gridstride::finance
