#pragma once

#include <algorithm>

#include "finance/assets/greeks.hpp"
#include "finance/assets/plan.hpp"
#include "finance/pricing/engine.hpp"

namespace gridstride::finance::script {
class Market;
}

namespace gridstride::finance::assets {

/// A market on the time steps of one book, as a PricingEngine. It keeps a reference to the market.
class Engine {
 public:
  using Trade = Contract;
  using Layout = OutputLayout;

  Engine(const EquityMarket& market, std::span<const Contract> book, const Simulation& simulation,
         int threads);

  /// Returns an engine for prices alone in a market that has moved, on the same draws.
  [[nodiscard]] Engine in_market(const EquityMarket& moved) const;
  [[nodiscard]] SteppedMarket stepped() const { return {*market_, *timeline_, *correlation_, bump_share_}; }

  [[nodiscard]] int steps() const { return timeline_->steps(); }
  [[nodiscard]] int factors() const { return stepped().factors(); }
  [[nodiscard]] bool chooses_steps() const { return chooses_steps_; }
  [[nodiscard]] Engine with_steps_divided(int parts) const;
  [[nodiscard]] Greeks kernel_greeks() const { return kernel_greeks_; }

  /// A second plan finds the gaps between the bounds of the trades with an exercise rule.
  template <class Real>
  [[nodiscard]] std::vector<Plan<Real>> plans(std::span<const Contract> trades, const Simulation& simulation,
                                              RunOptions options) const {
    std::vector<Plan<Real>> plans;
    const bool controls = controlled_ && (options.bounds || options.greeks == Greeks::none);
    plans.emplace_back(stepped(), trades, simulation, options,
                       controls ? InnerUse::control : InnerUse::nothing);
    options.greeks = Greeks::none;
    if (options.bounds && bounded_ &&
        std::ranges::any_of(trades, [](const Contract& trade) { return trade.rule != nullptr; }))
      plans.emplace_back(stepped(), trades, simulation, options, InnerUse::upper_bound);
    return plans;
  }

  /// A trade on a grid counts as zero here, and finish() adds it. If gaps were found, each trade's upper
  /// bound follows the prices.
  [[nodiscard]] montecarlo::BatchSums prices(std::span<const Contract> trades,
                                             const RawSums<Layout>& raw) const;
  [[nodiscard]] montecarlo::BatchSums greek_sums(std::span<const Contract> trades, const RawSums<Layout>& raw,
                                                 int threads) const;
  [[nodiscard]] double rare_payoff(const Contract& contract) const;
  void finish(std::span<const Contract> trades, const PassSums& pass, BookValue& value) const;
  [[nodiscard]] std::unique_ptr<script::Market> script_market() const;

 private:
  /// Widens the errors of the main Greeks, as the driver does those of the prices.
  void allow_for_rare_paths(std::span<const Contract> trades, BookValue& value) const;

  const EquityMarket* market_;
  /// Copies of the engine share these.
  std::shared_ptr<const Timeline> timeline_;
  std::shared_ptr<const Correlation> correlation_;
  std::shared_ptr<const GreekRow> greeks_;
  Greeks kernel_greeks_;
  double bump_share_;
  bool controlled_;
  bool chooses_steps_;
  bool bounded_ = true;
};

/// Whether each simulated asset has some noise of its own, which gammas and the risk to correlations need.
bool has_second_order(const SteppedMarket& stepped);

/// Returns the value of a trade on a grid, or else zero.
inline double known_value(const Contract& contract) {
  return contract.known ? contract.notional * contract.legs[0].weight * contract.known->price : 0;
}

}  // namespace gridstride::finance::assets
