/// The one pricing driver. Precision, training, running to a target error, each trade's own Greeks, ranks and
/// progress are all handled here, for any PricingEngine.
#pragma once

#include <algorithm>
#include <cassert>

#include "finance/exercise/alternative_rules.hpp"
#include "finance/exercise/regression.hpp"
#include "finance/pricing/engine.hpp"
#include "finance/pricing/run_progress.hpp"
#include "montecarlo/stopping_rule.hpp"
#include "random/draw_tables.hpp"

namespace gridstride::finance {

/// A book in one engine, with its exercise rules trained. Any part of it runs on the same draws.
template <PricingEngine Engine>
class Valuation {
  using Trades = std::span<const typename Engine::Trade>;
  using Raw = RawSums<typename Engine::Layout>;

 public:
  /// It keeps references to all but `book`.
  Valuation(runtime::Resources& resources, const Engine& engine, Trades book, const Simulation& simulation,
            const TrainingWatch& watch)
      : resources_(resources),
        engine_(engine),
        simulation_(simulation),
        book_(book.begin(), book.end()),
        stopping_rule_(montecarlo::StoppingRule::of(
            simulation, random::checked_paths(simulation, engine.steps(), engine.factors()))) {
    const auto train = [&](std::span<typename Engine::Trade> trades, int alternative,
                           const TrainingWatch& part) {
      with_precision([&]<class Real>() { train_in<Real>(trades, alternative, part); });
    };
    train(book_, 0, watch.part(0, 0.5));
    const auto is_early = [&](const auto& trade) { return engine.decision_count(trade) > 0; };
    if (engine.kernel_greeks() != Greeks::none)
      alternatives_ = {book_, is_early, train, watch.part(0.5, 0.8)};
  }

  /// The rule that the simulation's settings ask for.
  [[nodiscard]] const montecarlo::StoppingRule& stopping_rule() const { return stopping_rule_; }

  /// Simulates the `count` trades from `first` on.
  [[nodiscard]] PassSums run(std::size_t first, std::size_t count, const montecarlo::StoppingRule& stop,
                             RunProgress& progress) const {
    // The alternative rules come first, so that a run which is ended early has them for its errors.
    std::set<int> unfinished;
    std::vector<montecarlo::BatchSums> alternatives;
    const std::vector<Trades> alternative_books = alternatives_.of(first, count);
    RunProgress training(progress.training().part(0.8, 1));
    training.plan(progress.passes_each() * std::ssize(alternative_books), 0);
    for (const Trades trades : alternative_books) {
      const Raw raw =
          simulate(engine_, trades, {std::min<std::int64_t>(stop.paths, training_unit)}, training);
      alternatives.push_back(greek_sums(trades, raw, training, unfinished));
    }
    const Trades trades = Trades(book_).subspan(first, count);
    const Raw raw = simulate(engine_, trades, stop, progress);
    PassSums pass{.prices = engine_.prices(trades, raw), .finished = raw.finished};
    if (engine_.kernel_greeks() == Greeks::none) return pass;
    pass.greeks = {greek_sums(trades, raw, progress, pass.unfinished_greeks), std::move(alternatives),
                   alternative_share(simulation_)};
    return pass;
  }

  /// The same, as estimates. It leaves out the ids and the Run's details, but for its paths.
  [[nodiscard]] BookValue value(std::size_t first, std::size_t count, const montecarlo::StoppingRule& stop,
                                RunProgress& progress) const {
    const PassSums pass = run(first, count, stop, progress);
    BookValue value;
    const std::vector<Estimate> prices = pass.prices.estimates();
    value.book.price = prices[0];
    for (const Estimate& price : std::span(prices).subspan(1)) value.trades.emplace_back().price = price;
    value.convergence = pass.prices.convergence();
    value.run.paths = pass.prices.paths();
    engine_.finish(Trades(book_).subspan(first, count), pass, value);
    return value;
  }

 private:
  template <class Body>
  auto with_precision(const Body& body) const {  // NOLINT(*-use-nodiscard): it may return void
    return simulation_.precision == Precision::f32 ? body.template operator()<float>()
                                                   : body.template operator()<double>();
  }

  template <class Real>
  void train_in(std::span<typename Engine::Trade> trades, int alternative, const TrainingWatch& watch) const {
    const Simulation training = training_simulation(simulation_, alternative);
    const int paths = static_cast<int>(training.paths.value_or(0));
    const auto decision_count = [&](const auto& trade) { return engine_.decision_count(trade); };
    train_in_groups(trades, paths, decision_count, watch, [&](Trades group, const TrainingWatch& part) {
      const auto plan = engine_.template plan<Real>(group, training,
                                                    {paths, Greeks::none, resources_.gpu != nullptr, true});
      const auto record = [&](Slab tiles, Real* samples, const ProgressCallback& progress) {
        montecarlo::BatchSums unused(plan.outputs(), montecarlo::batch_count);
        unused.keep_to(tiles);
        finance::simulate(resources_, plan, paths, progress, unused, samples);
      };
      return learn_rules<Real>(resources_, plan.decisions(), paths, record, part);
    });
  }

  Raw simulate(const Engine& engine, Trades trades, const montecarlo::StoppingRule& stop,
               RunProgress& progress) const {
    return with_precision([&]<class Real>() {
      const auto plan = engine.template plan<Real>(
          trades, simulation_, {stop.paths, engine.kernel_greeks(), resources_.gpu != nullptr});
      Raw raw{plan.layout(), {plan.outputs(), random::replications(simulation_)}};
      raw.sums.share_among(*resources_.ranks);
      const auto advance = [&](std::int64_t paths, const ProgressCallback& callback) {
        finance::simulate(resources_, plan, paths, callback, raw.sums);
      };
      raw.finished = progress.run([&](const ProgressCallback& callback) {
        return run_until_stopped(stop, raw.sums, callback, advance,
                                 [&] { return reading_of(trades, raw, stop); });
      });
      return raw;
    });
  }

  /// Reads the error for a run to a target. A rare payoff counts if one path of it could move the price by
  /// that.
  [[nodiscard]] montecarlo::Reading reading_of(Trades trades, const Raw& raw,
                                               const montecarlo::StoppingRule& stop) const {
    const std::vector<Estimate> prices = engine_.prices(trades, raw).estimates();
    montecarlo::Reading reading{prices[0]};
    for (std::size_t t = 0; t < trades.size(); ++t) {
      const double one_path = std::abs(trades[t].notional) / static_cast<double>(raw.sums.paths());
      if (one_path > stop.target_error && engine_.hides_rare_payoff(trades[t], prices[1 + t]))
        reading.flat_part = true;
    }
    return reading;
  }

  montecarlo::BatchSums greek_sums(Trades trades, const Raw& raw, RunProgress& progress,
                                   std::set<int>& unfinished) const {
    const Rerun<Engine> rerun = [&](const Engine& other) -> std::optional<Raw> {
      if (!progress.go_on()) return std::nullopt;
      Raw moved = simulate(other, trades, {raw.sums.paths()}, progress);
      return moved.finished ? std::optional(std::move(moved)) : std::nullopt;
    };
    return engine_.greek_sums(trades, raw, rerun, unfinished);
  }

  runtime::Resources& resources_;
  const Engine& engine_;
  const Simulation& simulation_;
  std::vector<typename Engine::Trade> book_;
  montecarlo::StoppingRule stopping_rule_;
  AlternativeRules<typename Engine::Trade> alternatives_;
};

/// What a model adds to the driver's run.
struct ModelPasses {
  /// Each valuation, of the book or of one trade, takes this many passes.
  int each = 1;
  /// `follow_up` takes this many more. It comes after the book's own pass, and adds the model's warnings.
  std::int64_t more = 0;
  std::function<void(runtime::Resources&, RunProgress&, BookValue&)> follow_up;
};

/// Prices a book on all of the context's ranks. `given` has the ids, and `book` the same trades expanded.
template <PricingEngine Engine, class Given>
BookValue price_book(Context& context, const Engine& engine, std::span<const Given> given,
                     std::span<const typename Engine::Trade> book, const Simulation& simulation,
                     const ModelPasses& passes) {
  assert(given.size() == book.size());
  return runtime::run_on_all_ranks(context, [&](Context& own) {
    runtime::Resources& resources = own.resources();
    RunProgress progress(*resources.ranks, simulation);
    progress.plan(passes.each, std::ssize(book), passes.more);
    const Valuation valuation(resources, engine, book, simulation, progress.training());
    BookValue value = valuation.value(0, book.size(), valuation.stopping_rule(), progress);
    for (std::size_t t = 0; t < book.size(); ++t) value.trades[t].id = given[t].id;
    progress.keeping_results(*resources.ranks, [&] {
      passes.follow_up(resources, progress, value);
      for (std::size_t t = 0; simulation.per_trade && t < book.size() && progress.go_on(); ++t)
        value.trades[t].greeks = valuation.value(t, 1, {value.run.paths}, progress).book.greeks;
    });
    value.run.partial = !progress.complete();
    montecarlo::warn_if_missed(simulation.target_error, value.book.price, value.run, value.warnings);
    return value;
  });
}

}  // namespace gridstride::finance
