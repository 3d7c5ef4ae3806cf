#pragma once

#include <algorithm>

#include "finance/equity/plan.hpp"
#include "finance/pricing/engine.hpp"

namespace gridstride::finance::equity {

/// Black-Scholes or Heston on the time steps of one book, as a PricingEngine.
class Engine {
 public:
  using Trade = Contract;
  using Layout = OutputLayout;

  Engine(const EquityModel& model, std::span<const Contract> book, const Simulation& simulation);

  [[nodiscard]] int steps() const { return timeline_->steps(); }
  [[nodiscard]] int factors() const { return factor_count(model_); }
  [[nodiscard]] bool chooses_steps() const { return chooses_steps_; }
  [[nodiscard]] Engine with_steps_divided(int parts) const;
  [[nodiscard]] Greeks kernel_greeks() const { return greeks_; }

  /// There is a plan for each numeraire that the trades use.
  template <class Real>
  [[nodiscard]] std::vector<Plan<Real>> plans(std::span<const Contract> trades, const Simulation& simulation,
                                              const RunOptions& options) const {
    std::vector<Plan<Real>> plans;
    for (const Numeraire numeraire : {Numeraire::bank_account, Numeraire::share}) {
      if (std::ranges::count(trades, numeraire, &Contract::numeraire) > 0)
        plans.emplace_back(model_, *timeline_, trades, numeraire, simulation, options);
    }
    return plans;
  }

  /// What is known without simulation counts as zero here, and finish() adds it.
  [[nodiscard]] montecarlo::BatchSums prices(std::span<const Contract> trades,
                                             const RawSums<Layout>& raw) const;
  [[nodiscard]] montecarlo::BatchSums greek_sums(std::span<const Contract> trades, const RawSums<Layout>& raw,
                                                 int threads) const;
  [[nodiscard]] double rare_payoff(const Contract& contract) const;
  void finish(std::span<const Contract> trades, const PassSums& pass, BookValue& value) const;

 private:
  EquityModel model_;
  /// Copies of the engine share it.
  std::shared_ptr<const Timeline> timeline_;
  Greeks greeks_;
  bool controlled_;
  double bump_share_;
  bool replays_;
  bool chooses_steps_;
};

/// price(), before its result is turned into an EquityResult. `contracts` are those of `book`.
BookValue value_book(Context& context, const EquityModel& model, std::span<const Option> book,
                     std::span<const Contract> contracts, const Simulation& simulation);

}  // namespace gridstride::finance::equity
