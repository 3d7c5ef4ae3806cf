/// What the pricing driver needs of a model. docs/internals/extending.md goes through it.
#pragma once

#include <concepts>
#include <optional>
#include <set>
#include <span>

#include "finance/pricing/book_value.hpp"
#include "finance/pricing/greek_sums.hpp"
#include "finance/pricing/simulate.hpp"

namespace gridstride::finance {

/// The sums that a plan's kernel left, and the plan's account of what is where among them.
template <class Layout>
struct RawSums {
  Layout layout;
  montecarlo::BatchSums sums;
  /// It is false if the caller ended the run early.
  bool finished = false;
};

/// Simulates the same trades on the same draws in another engine, for a Greek by finite differences. It
/// returns nothing if the caller ends the run.
template <class Engine>
using Rerun = std::function<std::optional<RawSums<typename Engine::Layout>>(const Engine&)>;

/// The sums from one pass over the paths.
struct PassSums {
  /// Output 0 is the price of all the trades together, and each trade's follows.
  montecarlo::BatchSums prices;
  std::optional<GreekSums> greeks{};
  /// The outputs of `greeks` whose own passes the caller ended.
  std::set<int> unfinished_greeks{};
  bool finished = false;
};

/// An engine is a model with the time steps of one book. Its Trade has a `notional`, and `rules` to train.
template <class Engine>
concept PricingEngine = requires(const Engine& engine, std::span<const typename Engine::Trade> trades,
                                 const RawSums<typename Engine::Layout>& raw, const PassSums& pass,
                                 std::set<int>& unfinished, BookValue& value) {
  // A path takes this many steps, and this many normal draws in each.
  { engine.steps() } -> std::convertible_to<int>;
  { engine.factors() } -> std::convertible_to<int>;
  // A trade with early exercise needs this many rules. Other trades need none.
  { engine.decision_count(trades[0]) } -> std::convertible_to<std::int64_t>;
  // These are the Greeks that the kernel must find, which may be more than the caller wants.
  { engine.kernel_greeks() } -> std::same_as<Greeks>;
  // A plan has the kernel's tables, and gives outputs(), layout(), decisions(), cost() and program().
  engine.template plan<float>(trades, Simulation{}, RunOptions{});
  // These two are linear in the kernel's sums, so every result gets its own error from the batches.
  { engine.prices(trades, raw) } -> std::same_as<montecarlo::BatchSums>;
  { engine.greek_sums(trades, raw, Rerun<Engine>{}, unfinished) } -> std::same_as<montecarlo::BatchSums>;
  // A trade that has paid the same on every path may hide a rare payoff, and then a small error proves
  // nothing.
  { engine.hides_rare_payoff(trades[0], Estimate{}) } -> std::same_as<bool>;
  // This names the Greeks, and adds whatever was known without simulation.
  engine.finish(trades, pass, value);
};

/// Returns PassSums::prices, given sums whose output t is the price of trade t at unit notional.
template <class Trade>
montecarlo::BatchSums at_notionals(std::span<const Trade> trades, const montecarlo::BatchSums& units) {
  return units.mapped(1 + std::ssize(trades), [&](std::span<const double> raw, std::span<double> prices) {
    for (std::size_t t = 0; t < trades.size(); ++t) {
      prices[1 + t] = trades[t].notional * raw[t];
      prices[0] += prices[1 + t];
    }
  });
}

}  // namespace gridstride::finance
