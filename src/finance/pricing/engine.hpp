/// What the pricing driver needs of a model. docs/internals/extending.md goes through it.
#pragma once

#include <concepts>
#include <optional>
#include <span>

#include "finance/pricing/book_value.hpp"
#include "finance/pricing/greek_sums.hpp"
#include "finance/pricing/simulate.hpp"

namespace gridstride::finance {

/// A simulation that runs beside an engine's own plans, on the same path numbers, as those of scripts do.
class SidePlan {
 public:
  virtual ~SidePlan() = default;

  [[nodiscard]] virtual int outputs() const = 0;
  /// It runs one in this many of the run's paths.
  [[nodiscard]] virtual int thinning() const = 0;
  /// Does what simulate() does.
  virtual void run(const runtime::Resources& resources, std::int64_t paths, const ProgressCallback& progress,
                   montecarlo::BatchSums& sums) const = 0;
  /// Returns what the user should know of how it ran, if anything.
  [[nodiscard]] virtual std::string warning() const = 0;
};

/// The sums that each of an engine's plans left, with the plan's account of what is where among them.
template <class Layout>
struct RawSums {
  struct Part {
    Layout layout;
    montecarlo::BatchSums sums;
  };
  struct Side {
    std::shared_ptr<const SidePlan> plan;
    montecarlo::BatchSums sums;
  };
  /// The first part is the main one, or else the first side is, and its paths are those of the run.
  std::vector<Part> parts;
  std::vector<Side> sides;
  /// It is false if the caller ended the run early.
  bool finished = false;
};

/// The sums from one pass over the paths.
struct PassSums {
  /// Output 0 is the price of all the trades together, and each trade's follows. An engine may add more.
  montecarlo::BatchSums prices;
  std::optional<GreekSums> greeks{};
  bool finished = false;
  std::string warning{};
};

/// An engine is a model with the time steps of one book. Its Trade has a `notional`.
template <class Engine>
concept PricingEngine =
    requires(const Engine& engine, std::span<const typename Engine::Trade> trades,
             const RawSums<typename Engine::Layout>& raw, const PassSums& pass, BookValue& value) {
      // A path takes this many steps, and this many normal draws in each.
      { engine.steps() } -> std::convertible_to<int>;
      { engine.factors() } -> std::convertible_to<int>;
      // If the steps have a bias and the job has not fixed them, the driver divides each into equal parts.
      { engine.chooses_steps() } -> std::same_as<bool>;
      { engine.with_steps_divided(2) } -> std::same_as<Engine>;
      // These are the Greeks that the kernel must find, which may be more than the caller wants.
      { engine.kernel_greeks() } -> std::same_as<Greeks>;
      // A plan has the kernel's tables, and gives outputs(), layout(), thinning(), cost() and program(). Most
      // books need one plan. The others run on the same draws.
      engine.template plans<float>(trades, Simulation{}, RunOptions{});
      // These two are linear in the kernel's sums, so every result gets its own error from the batches.
      { engine.prices(trades, raw) } -> std::same_as<montecarlo::BatchSums>;
      { engine.greek_sums(trades, raw, /*threads=*/1) } -> std::same_as<montecarlo::BatchSums>;
      // This is what one rare path could pay. The scatter of the paths so far cannot show it, so errors add
      // it.
      { engine.rare_payoff(trades[0]) } -> std::same_as<double>;
      // This names the Greeks, and adds whatever was known without simulation.
      engine.finish(trades, pass, value);
    };

/// An engine that simulates early exercise. Its Trade also has `fits`, which the driver trains.
template <class Engine>
concept LearnsExercise = requires(const Engine& engine, std::span<const typename Engine::Trade> trades) {
  // A trade without early exercise has no stages.
  { engine.stage_count(trades[0]) } -> std::convertible_to<std::int64_t>;
  // A large book may take only one in this many of the training paths.
  { engine.training_thinning() } -> std::same_as<int>;
  // This plan records every stage's samples, and also gives stages().
  engine.template recording_plan<float>(trades, Simulation{}, RunOptions{});
  // This is a like trade that needs no training, on which the bias of the steps is measured.
  { engine.european_like(trades[0]) } -> std::same_as<typename Engine::Trade>;
};

/// An engine that may have side plans, as script::WithScripts does.
template <class Engine>
concept HasSidePlans = requires(const Engine& engine, std::span<const typename Engine::Trade> trades,
                                const RawSums<typename Engine::Layout>& raw, GreekSums& greeks) {
  engine.side_plans(trades, Simulation{}, RunOptions{});
  // This is how many outputs they add to those of prices(), besides the trades' prices.
  { engine.side_prices(trades) } -> std::same_as<std::size_t>;
  // This adds what the errors of the Greeks need.
  engine.add_greek_checks(raw, /*threads=*/1, greeks);
};

/// Fills the outputs of PassSums::prices for trade t, given its price at unit notional.
inline void add_price(std::span<double> prices, std::size_t t, double notional, double unit_price) {
  prices[1 + t] += notional * unit_price;
  prices[0] += notional * unit_price;
}

}  // namespace gridstride::finance
