#pragma once

#include "finance/pricing/engine.hpp"
#include "finance/rates/quote_jacobian.hpp"

namespace gridstride::finance::script {
class Market;
}

namespace gridstride::finance::rates {

/// The LIBOR market model on the time steps of one book, as a PricingEngine.
class Engine {
 public:
  using Trade = Position;
  using Layout = OutputLayout;

  /// It keeps references to all but `book` and `simulation`. The model's grid must cover the book.
  Engine(const LiborMarketModel& given, const Model& model, const QuoteJacobian& jacobian,
         std::span<const Position> book, const Simulation& simulation);

  [[nodiscard]] int steps() const { return std::max(timeline_.steps(), script_timeline_.steps()); }
  [[nodiscard]] int factors() const { return model_.draws(); }
  [[nodiscard]] bool chooses_steps() const { return chooses_steps_; }
  [[nodiscard]] Engine with_steps_divided(int parts) const;
  /// Only the graphs of exposure allow for this in their vegas.
  void fade_live_forwards() { script_timeline_.fade_live_forwards(); }
  [[nodiscard]] Greeks kernel_greeks() const { return jacobian_.needed(); }

  [[nodiscard]] std::int64_t stage_count(const Position& position) const {
    return position.exercise == Exercise::only_one ? std::ssize(timeline_.stages(position, longest_stage_))
                                                   : 0;
  }
  [[nodiscard]] int training_thinning() const { return bounds_thinning_ > 1 ? 2 : 1; }
  static Position european_like(const Position& bermudan);

  /// The first plan values every trade and finds the Greeks. Any others find the Bermudans' bounds.
  template <class Real>
  [[nodiscard]] std::vector<Plan<Real>> plans(std::span<const Position> trades, const Simulation& simulation,
                                              const RunOptions& options) const;
  template <class Real>
  [[nodiscard]] Plan<Real> recording_plan(std::span<const Position> trades, const Simulation& simulation,
                                          const RunOptions& options) const {
    return {{given_, model_, factors_, timeline_, trades, longest_stage_, true}, simulation, options};
  }

  /// After the prices, each trade has an output for its upper bound.
  [[nodiscard]] montecarlo::BatchSums prices(std::span<const Position> trades,
                                             const RawSums<Layout>& raw) const;
  [[nodiscard]] montecarlo::BatchSums greek_sums(std::span<const Position> trades, const RawSums<Layout>& raw,
                                                 int threads) const;
  [[nodiscard]] double rare_payoff(const Position& position) const;
  void finish(std::span<const Position> trades, const PassSums& pass, BookValue& value) const;
  [[nodiscard]] std::unique_ptr<script::Market> script_market() const;

 private:
  const LiborMarketModel& given_;
  const Model& model_;
  const QuoteJacobian& jacobian_;
  bool controlled_;
  bool chooses_steps_;
  /// The bounds take one in this many paths, and their stages may be this many years long.
  int bounds_thinning_;
  double longest_stage_;
  Factors factors_;
  Timeline timeline_;
  Timeline script_timeline_;
};

}  // namespace gridstride::finance::rates
