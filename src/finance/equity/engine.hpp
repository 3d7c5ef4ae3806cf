#pragma once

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
  [[nodiscard]] std::int64_t decision_count(const Contract& contract) const {
    return std::ssize(timeline_->exercises(contract));
  }
  [[nodiscard]] Greeks kernel_greeks() const { return greeks_; }
  /// A valuation takes one pass, and two more for each Greek that is a finite difference.
  [[nodiscard]] int pass_count() const;

  template <class Real>
  [[nodiscard]] Plan<Real> plan(std::span<const Contract> trades, const Simulation& simulation,
                                const RunOptions& options) const {
    return {model_, *timeline_, trades, simulation, options};
  }

  /// The trades whose value is known count as zero here, and finish() adds them.
  [[nodiscard]] montecarlo::BatchSums prices(std::span<const Contract> trades,
                                             const RawSums<Layout>& raw) const;
  [[nodiscard]] montecarlo::BatchSums greek_sums(std::span<const Contract> trades, const RawSums<Layout>& raw,
                                                 const Rerun<Engine>& rerun, std::set<int>& unfinished) const;
  static bool hides_rare_payoff(const Contract& contract, const Estimate& price) {
    return is_flat_by_chance(contract, price);
  }
  void finish(std::span<const Contract> trades, const PassSums& pass, BookValue& value) const;

 private:
  [[nodiscard]] bool takes_differences() const {
    return greeks_ == Greeks::all && has_infinite_variance_greeks(model_);
  }

  EquityModel model_;
  /// Engines with a bumped model share it.
  std::shared_ptr<const Timeline> timeline_;
  Greeks greeks_;
  bool controlled_;
};

/// price(), before its result is turned into an EquityResult. `contracts` are those of `book`.
BookValue value_book(Context& context, const EquityModel& model, std::span<const Option> book,
                     std::span<const Contract> contracts, const Simulation& simulation);

}  // namespace gridstride::finance::equity
