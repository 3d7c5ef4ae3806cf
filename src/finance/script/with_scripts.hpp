/// Lets a model's engine price scripted trades beside its own.
#pragma once

#include "finance/script/prepare.hpp"
#include "finance/script/results.hpp"

namespace gridstride::finance::script {

/// It is a PricingEngine. The Own engine's Trade has a `script`, and it has a script_market(). Its other
/// functions see only the ordinary trades. Both kinds of trade run on the same path numbers, and their sums
/// are added batch by batch, so the errors allow for whatever the two have in common.
template <class Own>
class WithScripts : public Own {
 public:
  using Trade = Own::Trade;
  using Trades = std::span<const Trade>;
  using Raw = RawSums<typename Own::Layout>;

  explicit WithScripts(Own own) : Own(std::move(own)) {}

  [[nodiscard]] WithScripts with_steps_divided(int parts) const {
    return WithScripts(Own::with_steps_divided(parts));
  }

  /// This must come before any run with Greeks or with exercise.
  void prepare_scripts(const runtime::Resources& resources, std::span<Trade> book,
                       const Simulation& simulation, bool bounds, const TrainingWatch& watch) const {
    Divided divided(book);
    if (divided.scripted.empty()) return;
    prepare(resources, *Own::script_market(), divided.scripted, simulation,
            Own::kernel_greeks() != Greeks::none, bounds, watch);
    for (std::size_t k = 0; k < divided.scripted.size(); ++k)
      book[divided.scripted_at[k]].script = std::move(divided.scripted[k]);
  }

  template <class Real>
  [[nodiscard]] auto plans(Trades trades, const Simulation& simulation, const RunOptions& options) const {
    const Divided divided(trades);
    using Plans = decltype(Own::template plans<Real>(trades, simulation, options));
    return divided.ordinary.empty() ? Plans()
                                    : Own::template plans<Real>(divided.ordinary, simulation, options);
  }

  [[nodiscard]] std::vector<std::shared_ptr<const SidePlan>> side_plans(Trades trades,
                                                                        const Simulation& simulation,
                                                                        const RunOptions& options) const {
    const Divided divided(trades);
    if (divided.scripted.empty()) return {};
    return plans_for(*Own::script_market(), divided.scripted, simulation, options);
  }

  [[nodiscard]] static std::size_t side_prices(Trades trades) {
    return day_outputs(Divided(trades).scripted);
  }

  /// After the prices come any other outputs of the Own engine, and then those of the scripts by day.
  [[nodiscard]] montecarlo::BatchSums prices(Trades trades, const Raw& raw) const {
    const Divided divided(trades);
    if (divided.scripted.empty()) return Own::prices(trades, raw);
    std::optional<montecarlo::BatchSums> own;
    if (!divided.ordinary.empty()) own = Own::prices(divided.ordinary, raw);
    const std::size_t days = day_outputs(divided.scripted);
    const auto count = static_cast<std::int64_t>((own ? own->outputs() : 1) + divided.scripted.size() + days);
    montecarlo::BatchSums scripted = raw.sides[0].sums.mapped(count, [&](auto outputs, auto prices) {
      copy_days(plan_of(raw, 0), divided.scripted, outputs, prices.last(days));
      for (std::size_t k = 0; k < divided.scripted.size(); ++k)
        add_price(prices, divided.scripted_at[k], divided.scripted[k].notional, outputs[k]);
    });
    if (!own) return scripted;
    return own
        ->mapped(count,
                 [&](auto outputs, auto prices) {
                   for (std::size_t k = 0; k < outputs.size(); ++k)
                     prices[divided.place_of_own(k)] = outputs[k];
                 })
        .plus(scripted);
  }

  [[nodiscard]] montecarlo::BatchSums greek_sums(Trades trades, const Raw& raw, int threads) const {
    if (raw.sides.empty()) return Own::greek_sums(trades, raw, threads);
    montecarlo::BatchSums scripted = plan_of(raw, 0).greek_map(raw.sides[0].sums, threads);
    if (raw.parts.empty()) return scripted;
    return Own::greek_sums(Divided(trades).ordinary, raw, threads).plus(scripted);
  }

  static void add_greek_checks(const Raw& raw, int threads, GreekSums& greeks) {
    std::vector<montecarlo::BatchSums> alternatives;
    for (std::size_t side = 1; side < raw.sides.size(); ++side) {
      const BookPlan& plan = plan_of(raw, side);
      montecarlo::BatchSums sums = plan.greek_map(raw.sides[side].sums, threads);
      if (plan.purpose == BookPlan::Purpose::bias) {
        greeks.bias = std::move(sums);
      } else {
        alternatives.push_back(std::move(sums));
      }
    }
    greeks.alternatives.push_back(std::move(alternatives));
  }

  [[nodiscard]] double rare_payoff(const Trade& trade) const {
    if (!trade.script.terms) return Own::rare_payoff(trade);
    return std::abs(trade.script.notional) * trade.script.terms->rare_amount;
  }

  void finish(Trades trades, const PassSums& pass, BookValue& value) const {
    const Divided divided(trades);
    if (divided.scripted.empty()) return Own::finish(trades, pass, value);
    const std::size_t days = day_outputs(divided.scripted);
    const auto own_count = static_cast<std::int64_t>(pass.prices.outputs() - divided.scripted.size() - days);
    const auto pick_own = [&](auto prices, auto outputs) {
      for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k] = prices[divided.place_of_own(k)];
    };
    std::vector<PositionValue> all = std::exchange(value.trades, {});
    for (const std::size_t t : divided.ordinary_at) value.trades.push_back(all[t]);
    Own::finish(divided.ordinary, {pass.prices.mapped(own_count, pick_own), pass.greeks}, value);
    for (std::size_t k = 0; k < value.trades.size(); ++k)
      all[divided.ordinary_at[k]] = std::move(value.trades[k]);
    value.trades = std::move(all);

    const std::vector<Estimate> estimates = pass.prices.estimates();
    std::span by_day = std::span(estimates).last(days);
    const auto market = Own::script_market();
    for (std::size_t k = 0; k < divided.scripted.size(); ++k) {
      finish_trade(*market, divided.scripted[k], by_day, value.trades[divided.scripted_at[k]],
                   value.warnings);
      by_day = by_day.subspan(day_outputs({&divided.scripted[k], 1}));
    }
  }

  /// Returns a rough count of the instructions that the scripts take on a path, for their prices.
  [[nodiscard]] double script_cost(Trades trades) const {
    const Divided divided(trades);
    return divided.scripted.empty() ? 0 : path_cost(*Own::script_market(), divided.scripted);
  }

 private:
  /// A book's two kinds of trade, with their positions in it. A book without scripts is not copied.
  struct Divided {
    explicit Divided(Trades book) : ordinary(book) {
      if (std::ranges::none_of(book, [](const Trade& trade) { return trade.script.terms != nullptr; }))
        return;
      for (std::size_t t = 0; t < book.size(); ++t) {
        (book[t].script.terms ? scripted_at : ordinary_at).push_back(t);
        book[t].script.terms ? scripted.push_back(book[t].script) : copies.push_back(book[t]);
      }
      ordinary = copies;
    }

    /// Returns where an output of the Own engine's prices() goes among those of the whole book.
    [[nodiscard]] std::size_t place_of_own(std::size_t output) const {
      if (output == 0) return 0;
      return output <= ordinary_at.size() ? 1 + ordinary_at[output - 1] : output + scripted.size();
    }

    Trades ordinary;
    std::vector<Trade> copies;
    std::vector<Contract> scripted;
    std::vector<std::size_t> ordinary_at;
    std::vector<std::size_t> scripted_at;
  };

  static const BookPlan& plan_of(const Raw& raw, std::size_t side) {
    return dynamic_cast<const BookPlan&>(*raw.sides[side].plan);
  }
};

}  // namespace gridstride::finance::script
