#pragma once

#include <optional>
#include <span>
#include <vector>

#include "finance/risk.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// The sums from one pass over the paths.
struct Pass {
  /// Of the whole, and then of each trade.
  parallel::BatchSums prices;
  /// For RiskMap, if Greeks were asked for.
  std::optional<GreekSums> greeks;

  [[nodiscard]] parallel::BatchSums total() const {
    return prices.mapped(1, [](auto all, auto result) { result[0] = all[0]; });
  }
};

/// A book in one market, with its Bermudans trained. Any part of it runs on the same draws.
class Valuation {
 public:
  /// Keeps references to all but `book`.
  Valuation(const runtime::Resources& resources, const LiborMarketModel& given, std::vector<Position> book,
            const Simulation& simulation, Greeks greeks);
  Valuation(const Valuation&) = delete;
  Valuation& operator=(const Valuation&) = delete;
  ~Valuation() = default;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] std::span<const Position> book() const { return book_; }
  [[nodiscard]] std::int64_t paths() const { return paths_; }

  /// `part` is a part of book().
  [[nodiscard]] Pass run(std::span<const Position> part, const ProgressCallback& progress) const;
  [[nodiscard]] RateGreeks greeks(const Pass& pass) const;

 private:
  struct Outputs {
    OutputLayout layout;
    parallel::BatchSums sums;
  };
  template <class Real>
  [[nodiscard]] Outputs simulate_in(std::span<const Position> part, std::int64_t paths,
                                    const ProgressCallback& progress) const;
  [[nodiscard]] Outputs simulate(std::span<const Position> part, std::int64_t paths,
                                 const ProgressCallback& progress) const;

  const runtime::Resources& resources_;
  const LiborMarketModel& given_;
  const Simulation& simulation_;
  std::vector<Position> book_;
  Model model_;
  Factors factors_;
  Timeline timeline_;
  std::int64_t paths_;
  int training_paths_;
  std::optional<RiskMap> risk_;
  /// The book's Bermudans with other rules, for GreekSums::trials.
  std::vector<std::vector<Position>> trials_;
};

}  // namespace gridstride::finance
