#pragma once

#include <optional>
#include <span>
#include <vector>

#include "finance/passes.hpp"
#include "finance/risk.hpp"
#include "finance/trials.hpp"
#include "parallel/target_error.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// The sums from one pass over the paths.
struct Pass {
  /// Of the whole, and then of each trade.
  parallel::BatchSums prices;
  /// For RiskMap, if Greeks were asked for.
  std::optional<GreekSums> greeks;
  /// The caller did not end it early.
  bool finished;

  [[nodiscard]] parallel::BatchSums total() const {
    return prices.mapped(1, [](auto all, auto result) { result[0] = all[0]; });
  }
};

/// A book in one market, with its Bermudans trained. Any part of it runs on the same draws.
class Valuation {
 public:
  /// Keeps references to all but `book`.
  Valuation(runtime::Resources& resources, const LiborMarketModel& given, std::vector<Position> book,
            const Simulation& simulation, Greeks greeks, const TrainingWatch& watch);
  Valuation(const Valuation&) = delete;
  Valuation& operator=(const Valuation&) = delete;
  ~Valuation() = default;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] std::span<const Position> book() const { return book_; }
  /// What the simulation asks for.
  [[nodiscard]] const parallel::Goal& goal() const { return goal_; }

  /// `part` is a part of book().
  [[nodiscard]] Pass run(std::span<const Position> part, const parallel::Goal& goal, Passes& passes) const;
  [[nodiscard]] RateGreeks greeks(const Pass& pass) const;

 private:
  struct Outputs {
    OutputLayout layout;
    parallel::BatchSums sums;
    bool finished = false;
  };
  template <class Real>
  void train_in(std::span<Position> book, int trial, const TrainingWatch& watch) const;
  template <class Real>
  [[nodiscard]] Outputs simulate_in(std::span<const Position> part, const parallel::Goal& goal,
                                    Passes& passes) const;
  [[nodiscard]] Outputs simulate(std::span<const Position> part, const parallel::Goal& goal,
                                 Passes& passes) const;

  runtime::Resources& resources_;
  const LiborMarketModel& given_;
  const Simulation& simulation_;
  std::vector<Position> book_;
  Model model_;
  Factors factors_;
  Timeline timeline_;
  parallel::Goal goal_;
  std::optional<RiskMap> risk_;
  Trials<Position> trials_;
};

}  // namespace gridstride::finance
