/// The one pricing driver. Precision, time steps, training, running to a target error, each trade's own
/// Greeks, ranks and progress are all handled here, for any PricingEngine.
#pragma once

#include <algorithm>

#include "finance/pricing/run_progress.hpp"
#include "finance/pricing/side_by_side.hpp"
#include "finance/pricing/step_choice.hpp"
#include "finance/pricing/training.hpp"

namespace gridstride::finance {

/// A book in one engine, with its exercise rules trained. Any part of it runs on the same draws.
template <PricingEngine Engine>
class Valuation {
  using Trades = std::span<const typename Engine::Trade>;
  using Raw = RawSums<typename Engine::Layout>;

 public:
  /// It keeps references to `engine` and `simulation`.
  Valuation([[maybe_unused]] runtime::Resources& resources, const Engine& engine,
            std::vector<typename Engine::Trade> book, const Simulation& simulation,
            [[maybe_unused]] const TrainingWatch& watch)
      : engine_(engine),
        simulation_(simulation),
        book_(std::move(book)),
        stopping_rule_(montecarlo::StoppingRule::of(
            simulation, random::checked_paths(simulation, engine.steps(), engine.factors()))) {
    if constexpr (LearnsExercise<Engine>) {
      with_precision(simulation, [&]<class Real>() {
        train_book<Real>(resources, engine, std::span(book_), simulation, watch.part(0, 0.8));
      });
    }
  }

  /// The rule that the simulation's settings ask for.
  [[nodiscard]] const montecarlo::StoppingRule& stopping_rule() const { return stopping_rule_; }

  /// Simulates the whole book, or one trade for the sake of its Greeks.
  [[nodiscard]] PassSums run(runtime::Resources& resources, std::optional<std::size_t> trade,
                             const montecarlo::StoppingRule& stop, RunProgress& progress) const {
    const Trades trades = trades_of(trade);
    // These come first, so that a run which is ended early has them for its errors.
    std::vector<montecarlo::BatchSums> alternatives =
        greeks_under_other_rules(resources, trades, stop, progress);
    const Raw raw = simulate(resources, trades, stop, progress, {.bounds = !trade});
    PassSums pass{.prices = engine_.prices(trades, raw), .finished = raw.finished};
    if (!raw.sides.empty()) pass.warning = raw.sides[0].plan->warning();
    if (engine_.kernel_greeks() == Greeks::none) return pass;
    pass.greeks = {engine_.greek_sums(trades, raw, resources.threads), {std::move(alternatives)}};
    if constexpr (HasSidePlans<Engine>) engine_.add_greek_checks(raw, resources.threads, *pass.greeks);
    return pass;
  }

  /// The same, as estimates. It leaves out the ids and the Run's details, but for its paths and steps.
  [[nodiscard]] BookValue value(runtime::Resources& resources, std::optional<std::size_t> trade,
                                const montecarlo::StoppingRule& stop, RunProgress& progress) const {
    const Trades trades = trades_of(trade);
    const PassSums pass = run(resources, trade, stop, progress);
    BookValue value;
    const std::vector<Estimate> prices = price_estimates(trades, pass.prices);
    value.book.price = prices[0];
    for (std::size_t t = 0; t < trades.size(); ++t) value.trades.emplace_back().price = prices[1 + t];
    value.convergence = pass.prices.convergence();
    if (!value.convergence.empty()) value.convergence.back().price = prices[0];
    value.run.paths = pass.prices.paths();
    value.run.steps = engine_.steps();
    if (!pass.warning.empty()) value.warnings.push_back(pass.warning);
    engine_.finish(trades, pass, value);
    return value;
  }

 private:
  [[nodiscard]] Trades trades_of(std::optional<std::size_t> trade) const {
    return trade ? Trades(book_).subspan(*trade, 1) : Trades(book_);
  }

  /// It fills in the options' paths, Greeks and device.
  Raw simulate(runtime::Resources& resources, Trades trades, const montecarlo::StoppingRule& stop,
               RunProgress& progress, RunOptions options) const {
    options.paths = stop.paths;
    options.greeks = engine_.kernel_greeks();
    options.on_gpu = resources.gpu != nullptr;
    return with_precision(simulation_, [&]<class Real>() {
      PlanSet<Engine, Real> plans(resources, engine_, trades, simulation_, options);
      const auto advance = [&](std::int64_t paths, const ProgressCallback& callback) {
        plans.advance(paths, callback);
      };
      const auto measure = [&] { return price_estimates(trades, engine_.prices(trades, plans.raw))[0]; };
      plans.raw.finished = progress.run([&](const ProgressCallback& callback) {
        return run_until_stopped(stop, plans.main_sums(), callback, advance, measure) && plans.level();
      });
      return std::move(plans.raw);
    });
  }

  /// Returns a set of GreekSums::alternatives.
  std::vector<montecarlo::BatchSums> greeks_under_other_rules(
      [[maybe_unused]] runtime::Resources& resources, [[maybe_unused]] Trades trades,
      [[maybe_unused]] const montecarlo::StoppingRule& stop, [[maybe_unused]] RunProgress& progress) const {
    std::vector<montecarlo::BatchSums> alternatives;
    if constexpr (LearnsExercise<Engine>) {
      std::vector<typename Engine::Trade> early;
      std::ranges::copy_if(trades, std::back_inserter(early),
                           [](const auto& trade) { return trade.fits != nullptr; });
      if (early.empty() || engine_.kernel_greeks() == Greeks::none) return alternatives;
      RunProgress training(progress.training().part(0.8, 1));
      const montecarlo::StoppingRule few{std::min<std::int64_t>(stop.paths, training_unit)};
      const Raw all = simulate(resources, early, few, training, {.quarter_rules = true});
      const auto& [layout, sums] = all.parts[0];
      const int each = sums.outputs() / quarter_count;
      for (int quarter = 0; quarter < quarter_count; ++quarter) {
        const auto pick = [&](auto outputs, auto own) {
          std::ranges::copy(outputs.subspan(quarter * each, each), own.begin());
        };
        Raw one;
        one.parts.push_back({layout, sums.mapped(each, pick)});
        alternatives.push_back(engine_.greek_sums(early, one, resources.threads));
      }
    }
    return alternatives;
  }

  /// Each error includes the effect of one rare path more or fewer.
  [[nodiscard]] std::vector<Estimate> price_estimates(Trades trades,
                                                      const montecarlo::BatchSums& prices) const {
    std::vector<Estimate> estimates = prices.estimates();
    for (std::size_t t = 0; t < trades.size() && !simulation_.normals; ++t) {
      const double one_path = engine_.rare_payoff(trades[t]) / static_cast<double>(prices.paths());
      for (const std::size_t k : {std::size_t{0}, 1 + t}) {
        if (auto& error = estimates[k].error) error = std::hypot(*error, one_path);
      }
    }
    return estimates;
  }

  const Engine& engine_;
  const Simulation& simulation_;
  std::vector<typename Engine::Trade> book_;
  montecarlo::StoppingRule stopping_rule_;
};

/// What a model adds to the driver's run.
template <class Trade>
struct ModelPasses {
  /// `follow_up` takes this many passes. If there is one, it comes after the book's own pass.
  std::int64_t more = 0;
  std::function<void(runtime::Resources&, RunProgress&, const StepChoice&, BookValue&)> follow_up{};
  /// If there is one, this first values the trades that need no paths.
  std::function<void(runtime::Resources&, std::span<Trade>, const TrainingWatch&)> prepare{};
};

inline void require_greeks_if_per_trade(const Simulation& simulation) {
  require(!simulation.per_trade || simulation.greeks != Greeks::none,
          "risk per trade needs greeks to be delta or all");
}

/// Prices a book on all of the context's ranks. It leaves out the trades' ids.
template <PricingEngine Engine>
BookValue price_book(Context& context, const Engine& undivided, std::span<const typename Engine::Trade> book,
                     const Simulation& simulation, const ModelPasses<typename Engine::Trade>& passes) {
  return runtime::run_on_all_ranks(context, [&](Context& own) {
    runtime::Resources& resources = own.resources();
    require_greeks_if_per_trade(simulation);
    RunProgress progress(*resources.ranks, simulation);
    progress.plan(1 + (simulation.per_trade ? std::ssize(book) : 0) + passes.more);
    const StepChoice steps = choose_steps(resources, undivided, book, simulation, progress.training());
    const Engine engine = undivided.with_steps_divided(steps.parts);
    std::vector trades(book.begin(), book.end());
    if (passes.prepare) passes.prepare(resources, trades, progress.training());
    if constexpr (HasSidePlans<Engine>)
      undivided.prepare_scripts(resources, trades, simulation, /*bounds=*/true, progress.training());
    const Valuation valuation(resources, engine, std::move(trades), simulation, progress.training());
    BookValue value = valuation.value(resources, {}, valuation.stopping_rule(), progress);
    progress.keeping_results(*resources.ranks, [&] {
      if (passes.follow_up) passes.follow_up(resources, progress, steps, value);
      const auto find_greeks = [&](runtime::Resources& worker, std::size_t t, RunProgress& pass) {
        value.trades[t].greeks = valuation.value(worker, t, {value.run.paths}, pass).book.greeks;
      };
      if (simulation.per_trade) run_side_by_side(resources, book.size(), progress, find_greeks);
    });
    value.run.partial = !progress.complete();
    if (!steps.enough)
      value.warnings.push_back(
          fmt::format("even with {} time steps a price still moves when they are halved, so its bias may "
                      "exceed its error",
                      value.run.steps));
    montecarlo::warn_if_missed(simulation.target_error, value.book.price, value.run, value.warnings);
    return value;
  });
}

}  // namespace gridstride::finance
