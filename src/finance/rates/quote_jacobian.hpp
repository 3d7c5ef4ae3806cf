/// Takes a simulation's raw outputs, and the gradients of closed forms, to Greeks by the model's inputs and
/// by market quotes. All of it is linear, so it applies to each batch of paths, and every Greek gets its own
/// error.
#pragma once

#include <optional>
#include <span>

#include "finance/pricing/book_value.hpp"
#include "finance/pricing/greek_sums.hpp"
#include "finance/rates/fit/surface_fit.hpp"
#include "finance/rates/plan.hpp"

namespace gridstride::finance::rates {

/// A book's Greeks are one list of numbers: by forward, by volatility, by curve quote and by volatility
/// quote, and then the time decay, the parallel delta and the parallel vega.
class QuoteJacobian {
 public:
  /// It keeps references to both models. `model` is null if `given` has no dynamics. Unless the book
  /// `simulates`, nothing depends on the model's parameters.
  QuoteJacobian(const LiborMarketModel& given, const Model* model, Greeks wanted, bool simulates,
                int threads);

  /// Returns what a simulation must find. A calibrated model's volatilities move with the curve, so it needs
  /// vegas even for a delta.
  [[nodiscard]] Greeks needed() const {
    return wanted_ != Greeks::none && given_.calibration ? Greeks::all : wanted_;
  }

  [[nodiscard]] montecarlo::BatchSums apply(std::span<const Position> book, const Timeline& timeline,
                                            const OutputLayout& layout, const montecarlo::BatchSums& outputs,
                                            int threads) const;
  /// Returns the Greeks of a closed form's `value`, given its gradient as a MarketTape has it.
  [[nodiscard]] std::vector<double> of_closed_form(double value, std::vector<double> gradient) const;

  /// Names the Greeks that were wanted. With no `greeks`, the lists are empty.
  [[nodiscard]] GreekLists named(std::span<const Estimate> greeks) const;
  /// Adds to lists that named() made.
  void add(GreekLists& lists, std::span<const double> greeks) const;
  static GreekSums parallel_delta(const GreekSums& sums) { return sums.only(sums.main.outputs() - 2); }
  static double parallel_delta(std::span<const double> greeks) { return greeks.end()[-2]; }

 private:
  [[nodiscard]] int periods() const { return model_ == nullptr ? 0 : model_->periods; }
  [[nodiscard]] int slots() const { return std::max(periods() - 1, 0); }
  [[nodiscard]] std::size_t count() const {
    return periods() + slots() + layout_.grid + (layout_.surface - layout_.quotes) + 3;
  }
  void add_forwards(const OutputLayout& layout, std::span<const double> raw, std::span<double> gradient,
                    std::span<double> by_forward) const;
  void add_vegas(const Timeline& timeline, const OutputLayout& layout, std::span<const double> raw,
                 std::span<double> gradient, std::span<double> by_slot) const;
  /// Fills in the Greeks after those by forward and by volatility.
  void complete(double value, std::span<double> gradient, std::span<double> greeks) const;

  const LiborMarketModel& given_;
  const Model* model_;
  Greeks wanted_;
  RiskLayout layout_;
  CurveSet curves_;
  std::optional<FitRisk> fit_;
  /// These have the names and labels, and each is paired with its place among the Greeks.
  std::vector<std::pair<GreekList, std::size_t>> lists_;
  /// These say whether each curve quote, and then each volatility quote, counts in the parallel Greek.
  std::vector<bool> is_parallel_;
};

}  // namespace gridstride::finance::rates
