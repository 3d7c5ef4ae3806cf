#pragma once

#include "finance/pricing/engine.hpp"
#include "finance/rates/quote_jacobian.hpp"

namespace gridstride::finance::rates {

/// The LIBOR market model on the time steps of one book, as a PricingEngine.
class Engine {
 public:
  using Trade = Position;
  using Layout = OutputLayout;

  /// It keeps a reference to `given`.
  Engine(const LiborMarketModel& given, std::span<const Position> book, Greeks greeks, int threads);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() = default;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] int steps() const { return timeline_.steps(); }
  [[nodiscard]] int factors() const { return model_.factors; }
  [[nodiscard]] std::int64_t decision_count(const Position& position) const {
    return position.exercise == Exercise::only_one ? std::ssize(timeline_.observations(position)) : 0;
  }
  [[nodiscard]] Greeks kernel_greeks() const { return jacobian_ ? jacobian_->needed() : Greeks::none; }

  template <class Real>
  [[nodiscard]] Plan<Real> plan(std::span<const Position> trades, const Simulation& simulation,
                                const RunOptions& options) const {
    return {{given_, model_, factors_, timeline_, trades}, simulation, options};
  }

  static montecarlo::BatchSums prices(std::span<const Position> trades, const RawSums<Layout>& raw) {
    return at_notionals(trades, raw.sums);
  }
  /// One adjoint pass gives every Greek, so none needs a rerun.
  [[nodiscard]] montecarlo::BatchSums greek_sums(std::span<const Position> trades, const RawSums<Layout>& raw,
                                                 const Rerun<Engine>& rerun, std::set<int>& unfinished) const;
  static bool hides_rare_payoff(const Position& /*position*/, const Estimate& /*price*/) { return false; }
  void finish(std::span<const Position> trades, const PassSums& pass, BookValue& value) const;

 private:
  const LiborMarketModel& given_;
  Greeks wanted_;
  Model model_;
  Factors factors_;
  Timeline timeline_;
  std::optional<QuoteJacobian> jacobian_;
  /// The Greeks' names and labels, in the order of QuoteJacobian::apply().
  GreekLists lists_;
};

/// A book whose trades have been checked and expanded.
struct Book {
  /// `places` is empty, or has each trade's file and line. Throws InputError naming the trade.
  Book(const LiborMarketModel& model, std::span<const Trade> trades,
       std::span<const std::string> places = {});

  std::span<const Trade> trades;
  std::vector<Position> positions;
  std::vector<std::string> warnings;
};

/// price(), before its result is turned into a PriceResult.
BookValue value_book(Context& context, const LiborMarketModel& model, const Book& book,
                     const Simulation& simulation);

}  // namespace gridstride::finance::rates
