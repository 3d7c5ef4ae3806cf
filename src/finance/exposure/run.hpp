/// Trains and simulates a portfolio, whatever its model.
#pragma once

#include "finance/exposure/exposure_value.hpp"
#include "finance/exposure/holding.hpp"
#include "finance/pricing/engine.hpp"
#include "finance/pricing/run_progress.hpp"

namespace gridstride::finance::exposure {

/// What one rank runs.
struct ExposureRun {
  runtime::Resources& resources;
  RunProgress& progress;
  const ExposureSettings& settings;
  const Simulation& simulation;
  const Pooling& pooling;
  std::span<const std::string> ids;

  /// `engine` is the PricingEngine whose market the portfolio has.
  template <class Engine>
  [[nodiscard]] ExposureValue value(const Portfolio& portfolio, const Engine& engine) const {
    auto [result, pass] = simulate(portfolio, engine.kernel_greeks(), engine.steps(), engine.factors());
    BookValue named{
        .book = {}, .trades = {}, .ladder = {}, .convergence = {}, .run = result.run, .warnings = {}};
    engine.finish({}, pass, named);
    // A CVA's dates are fixed times ahead, so it has no decay like a price's.
    std::erase_if(named.book.greeks, [](const GreekList& list) { return list.name == "time_decay"; });
    return {std::move(result), std::move(named.book.greeks)};
  }

  /// The sums have the total CVA, and its Greeks.
  [[nodiscard]] std::pair<ExposureResult, PassSums> simulate(const Portfolio& portfolio, Greeks kernel_greeks,
                                                             int steps, int factors) const;
};

/// Calls `body` on each of the context's ranks, and completes the Run but for its seconds.
ExposureValue on_every_rank(Context& context, const ExposureSettings& settings, const Simulation& simulation,
                            std::span<const std::string> ids,
                            const std::function<ExposureValue(const ExposureRun&)>& body);

template <class Trade>
std::vector<std::string> ids_of(std::span<const Trade> book) {
  std::vector<std::string> ids(book.size());
  std::ranges::transform(book, ids.begin(), &Trade::id);
  return ids;
}

/// Returns the result with the Greeks as a public list.
ExposureResult with_listed_greeks(ExposureValue value);

}  // namespace gridstride::finance::exposure
