#pragma once

#include <set>
#include <span>
#include <vector>

#include "finance/equity/agenda.hpp"
#include "finance/passes.hpp"
#include "finance/trials.hpp"
#include "parallel/target_error.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance::equity {

/// What is found for some of a book's trades.
struct Values {
  /// Of the whole, and then of each trade.
  std::vector<Estimate> prices;
  EquityGreeks greeks;
  std::vector<PartialPrice> convergence;
  std::int64_t paths;
};

/// A book in one model, with its exercise rules trained. Any part of it runs on the same draws.
class Valuation {
 public:
  /// Keeps references to `resources` and `simulation`.
  Valuation(runtime::Resources& resources, const EquityModel& model, std::vector<Contract> book,
            const Simulation& simulation, const TrainingWatch& watch);

  [[nodiscard]] std::span<const Contract> book() const { return book_; }
  /// What the simulation asks for.
  [[nodiscard]] const parallel::Goal& goal() const { return goal_; }
  /// In each run().
  [[nodiscard]] int pass_count() const;

  /// For the `count` trades from `first`. If the caller ends the run early, Greeks that need a pass of their
  /// own may be missing.
  [[nodiscard]] Values run(std::size_t first, std::size_t count, const parallel::Goal& goal,
                           Passes& passes) const;

 private:
  struct Sums {
    /// As the kernel left them, and where each trade is among them.
    parallel::BatchSums outputs;
    std::vector<TradeOutputs> trades;
    parallel::BatchSums sensitivities;
    bool finished;
  };

  template <class Real>
  void train_in(std::span<Contract> book, int trial, const TrainingWatch& watch) const;
  template <class Real>
  [[nodiscard]] Sums simulate_in(const EquityModel& model, std::span<const Contract> part, Greeks greeks,
                                 const parallel::Goal& goal, Passes& passes) const;
  [[nodiscard]] Sums simulate(const EquityModel& model, std::span<const Contract> part, Greeks greeks,
                              const parallel::Goal& goal, Passes& passes) const;
  /// The sums of `wanted`. Those whose own passes the caller ends are added to `unfinished`.
  [[nodiscard]] parallel::BatchSums greek_sums(std::span<const Contract> part, const Sums& sums,
                                               const std::vector<EquityGreek>& wanted, Passes& passes,
                                               std::set<EquityGreek>& unfinished) const;
  [[nodiscard]] bool bumps() const;

  runtime::Resources& resources_;
  const Simulation& simulation_;
  EquityModel model_;
  std::vector<Contract> book_;
  Timeline timeline_;
  parallel::Goal goal_;
  Trials<Contract> trials_;
};

}  // namespace gridstride::finance::equity
