/// Takes a simulation's raw outputs to Greeks by the model's inputs and by market quotes. All of it is
/// linear, so it applies to each batch of paths, and every Greek gets its own error.
#pragma once

#include <memory>
#include <span>

#include "finance/pricing/greek_sums.hpp"
#include "finance/rates/plan.hpp"

namespace gridstride::finance::rates {

class QuoteJacobian {
 public:
  /// `wanted` must not be Greeks::none. It keeps references to both models.
  QuoteJacobian(const LiborMarketModel& given, const Model& model, Greeks wanted, int threads);

  /// Returns what a simulation must find. Refitting the volatilities to a moved curve needs vegas even for a
  /// delta.
  [[nodiscard]] Greeks needed() const { return needed_; }

  /// Returns the sums of the book's Greeks: by forward, by volatility, by curve quote and by swaption quote,
  /// and then the parallel delta and vega.
  [[nodiscard]] montecarlo::BatchSums apply(std::span<const Position> book, const OutputLayout& layout,
                                            const montecarlo::BatchSums& outputs) const;
  /// Picks the parallel delta from the sums that apply() returned.
  static GreekSums parallel_delta(const GreekSums& sums) { return sums.only(sums.main.outputs() - 2); }

 private:
  struct Matrices;

  const LiborMarketModel& given_;
  const Model& model_;
  Greeks needed_;
  int threads_;
  std::shared_ptr<Matrices> matrices_;
};

}  // namespace gridstride::finance::rates
