#include "finance/equity/valuation.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/book_sums.hpp"
#include "finance/equity/backends.hpp"
#include "finance/equity/closed_form.hpp"
#include "finance/greek_sums.hpp"
#include "finance/simulate.hpp"

namespace gridstride::finance::equity {
namespace {

using parallel::BatchSums;

/// The training of one option holds three numbers for each of these.
constexpr std::int64_t max_training_samples = std::int64_t{1} << 28U;

/// Those that drive the variance, whose Greeks are differences where has_wild_derivatives().
constexpr std::array<std::pair<EquityGreek, double Heston::*>, 4> variance_parameters{
    {{EquityGreek::v0, &Heston::v0},
     {EquityGreek::kappa, &Heston::kappa},
     {EquityGreek::theta, &Heston::theta},
     {EquityGreek::xi, &Heston::xi}}};

/// 5% each way. The bias goes as the square of that, and the variance as its inverse.
std::array<Heston, 2> bumped(const Heston& model, double Heston::* parameter) {
  const bool variance = parameter == &Heston::v0 || parameter == &Heston::theta;
  const double least = variance ? std::max({model.v0, model.theta, 1e-3}) / 10 : 0.05;
  const double width = 0.05 * std::max(model.*parameter, least);
  std::array ends{model, model};
  ends[0].*parameter = std::max(model.*parameter - width, 0.0);
  ends[1].*parameter += width;
  return ends;
}

/// As Values::prices, but for the trades that are known.
BatchSums to_prices(const EquityModel& model, std::span<const Contract> part,
                    std::span<const TradeOutputs> trades, const BatchSums& outputs, bool controlled) {
  std::vector<double> discounts;
  std::vector<double> means;
  for (const Contract& contract : part) {
    discounts.push_back(std::exp(-market_of(model).rate * contract.expiry));
    means.push_back(contract.known ? 0 : control_of(model, contract).mean);
  }
  const BatchSums pairs = outputs.mapped(2 * std::ssize(part), [&](auto raw, auto pair) {
    for (std::size_t t = 0; t < part.size(); ++t) {
      const auto [claim, choices] = trades[t];
      if (claim >= 0) pair[2 * t] += discounts[t] * raw[claim];
      if (choices >= 0) pair[2 * t] += raw[choices];
      if (controlled && !part[t].known) pair[(2 * t) + 1] = raw[1 + (claim >= 0 ? claim : choices)];
    }
  });
  return at_notionals(part, pairs.controlled(means));
}

parallel::Reading read_prices(std::span<const Contract> part, const BatchSums& sums, double target) {
  const std::vector<Estimate> prices = sums.estimates();
  parallel::Reading reading{prices[0]};
  for (std::size_t t = 0; t < part.size(); ++t) {
    const double one_path = std::abs(part[t].notional) / static_cast<double>(sums.paths());
    if (one_path > target && is_flat_by_chance(part[t], prices[1 + t])) reading.flat_part = true;
  }
  return reading;
}

void add_known_trades(std::span<const Contract> part, double spot, Values& values) {
  Sensitivities total{};
  for (std::size_t t = 0; t < part.size(); ++t) {
    const auto& known = part[t].known;
    if (!known) continue;
    values.prices[1 + t] = {0 + (part[t].notional * (*known)[worth]), 0.0};
    for (std::size_t k = 0; k < total.size(); ++k) total[k] += part[t].notional * (*known)[k];
  }
  values.prices[0].value += total[worth];
  for (PartialPrice& partial : values.convergence) partial.price.value += total[worth];
  for (auto& [greek, estimate] : values.greeks) estimate.value += greek_from(total, greek, spot);
}

}  // namespace

Valuation::Valuation(runtime::Resources& resources, const EquityModel& model, std::vector<Contract> book,
                     const Simulation& simulation, const TrainingWatch& watch)
    : resources_(resources),
      simulation_(simulation),
      model_(simulated(model)),
      book_(std::move(book)),
      timeline_(model_, book_, simulation.steps_per_year),
      goal_(parallel::Goal::of(simulation,
                               random::checked_paths(simulation, timeline_.steps(), factor_count(model)))) {
  const std::int64_t training_paths = training_simulation(simulation, 0).paths.value_or(0);
  for (const Contract& contract : book_) {
    const std::int64_t choices = std::ssize(timeline_.choices(contract));
    require(
        choices * training_paths <= max_training_samples,
        "an option has {} exercise dates, which times {} training_paths is more than {}; lower one of them",
        choices, training_paths, max_training_samples);
  }
  const auto train = [&](std::span<Contract> options, int trial, const TrainingWatch& part) {
    simulation.precision == Precision::f32 ? train_in<float>(options, trial, part)
                                           : train_in<double>(options, trial, part);
  };
  train(book_, 0, watch.part(0, 0.5));
  if (simulation.greeks != Greeks::none) trials_ = {book_, is_early, train, watch.part(0.5, 0.8)};
}

bool Valuation::bumps() const {
  return simulation_.greeks == Greeks::all && has_wild_derivatives(model_);
}

int Valuation::pass_count() const {
  return 1 + (bumps() ? 2 * int{variance_parameters.size()} : 0);
}

template <class Real>
void Valuation::train_in(std::span<Contract> book, int trial, const TrainingWatch& watch) const {
  const Simulation training = training_simulation(simulation_, trial);
  const int paths = static_cast<int>(training.paths.value_or(0));
  const auto count_decisions = [&](const Contract& contract) {
    return std::ssize(timeline_.choices(contract));
  };
  train_in_groups(book, paths, count_decisions, watch,
                  [&](std::span<const Contract> group, const TrainingWatch& part) {
                    const Plan<Real> plan(model_, timeline_, group, training,
                                          {.paths = paths, .greeks = Greeks::none, .training = true});
                    const auto record = [&](Slab tiles, Real* samples, const ProgressCallback& progress) {
                      BatchSums unused(plan.outputs(), parallel::batch_count);
                      unused.keep_to(tiles);
                      finance::simulate(resources_, plan, paths, progress, unused, samples);
                    };
                    return learn_rules<Real>(resources_, plan.agenda().decisions, paths, record, part);
                  });
}

template <class Real>
Valuation::Sums Valuation::simulate_in(const EquityModel& model, std::span<const Contract> part,
                                       Greeks greeks, const parallel::Goal& goal, Passes& passes) const {
  const Plan<Real> plan(model, timeline_, part, simulation_, {.paths = goal.paths, .greeks = greeks});
  const Agenda<Real>& agenda = plan.agenda();
  BatchSums outputs(plan.outputs(), random::replications(simulation_));
  outputs.share_among(*resources_.ranks);
  const auto measure = [&] {
    return read_prices(part, to_prices(model, part, agenda.trades, outputs, is_controlled(simulation_)),
                       goal.target_error.value_or(0));
  };
  const auto advance = [&](std::int64_t paths, const ProgressCallback& progress) {
    finance::simulate(resources_, plan, paths, progress, outputs);
  };
  const bool finished = passes.run([&](const ProgressCallback& progress) {
    return run_to_goal(goal, outputs, progress, advance, measure);
  });
  const auto sensitivities = [&](std::span<const double> raw, std::span<double> scaled) {
    for (std::size_t k = 0; agenda.outputs + k < raw.size(); ++k)
      scaled[k] = agenda.largest_notional * raw[agenda.outputs + k];
  };
  BatchSums scaled = outputs.mapped(sensitivity_count, sensitivities);
  return {std::move(outputs), agenda.trades, std::move(scaled), finished};
}

Valuation::Sums Valuation::simulate(const EquityModel& model, std::span<const Contract> part, Greeks greeks,
                                    const parallel::Goal& goal, Passes& passes) const {
  return simulation_.precision == Precision::f32 ? simulate_in<float>(model, part, greeks, goal, passes)
                                                 : simulate_in<double>(model, part, greeks, goal, passes);
}

BatchSums Valuation::greek_sums(std::span<const Contract> part, const Sums& sums,
                                const std::vector<EquityGreek>& wanted, Passes& passes,
                                std::set<EquityGreek>& unfinished) const {
  std::map<EquityGreek, BatchSums> differences;
  for (const auto& [greek, parameter] : variance_parameters) {
    if (!bumps() || std::ranges::count(wanted, greek) == 0) continue;
    const std::array ends = bumped(std::get<Heston>(model_), parameter);
    std::vector<BatchSums> values;
    for (const Heston& end : ends) {
      if (!passes.go_on()) break;
      Sums moved = simulate(end, part, Greeks::delta, {sums.outputs.paths()}, passes);
      if (moved.finished) values.push_back(std::move(moved.sensitivities));
    }
    if (values.size() == 2) {
      differences.emplace(greek, values[1].less(values[0], 1 / (ends[1].*parameter - ends[0].*parameter)));
    } else {
      unfinished.insert(greek);
    }
  }
  BatchSums all = sums.sensitivities.mapped(std::ssize(wanted), [&](auto sensitivities, auto results) {
    for (std::size_t k = 0; k < wanted.size(); ++k)
      results[k] = greek_from(sensitivities, wanted[k], market_of(model_).spot);
  });
  for (auto& [greek, difference] : differences) {
    const auto column = std::ranges::find(wanted, greek) - wanted.begin();
    for (int batch = 0; batch < parallel::batch_count; ++batch)
      all.batch(batch)[column] = difference.batch(batch)[worth];
  }
  return all;
}

Values Valuation::run(std::size_t first, std::size_t count, const parallel::Goal& goal,
                      Passes& passes) const {
  const auto part = book().subspan(first, count);
  const std::vector<EquityGreek> wanted = greeks_of(model_, simulation_.greeks);
  std::set<EquityGreek> unfinished;
  // The trials come first, so that a run which is ended early has them for its errors.
  std::vector<BatchSums> trials;
  const auto tried_parts = trials_.of(first, count);
  Passes trial_passes(passes.training().part(0.8, 1));
  trial_passes.plan(pass_count() * std::ssize(tried_parts), 0);
  for (const auto tried : tried_parts) {
    const Sums found = simulate(model_, tried, simulation_.greeks,
                                {std::min<std::int64_t>(goal.paths, training_unit)}, trial_passes);
    trials.push_back(greek_sums(tried, found, wanted, trial_passes, unfinished));
  }

  const Sums sums = simulate(model_, part, simulation_.greeks, goal, passes);
  const BatchSums prices = to_prices(model_, part, sums.trades, sums.outputs, is_controlled(simulation_));
  Values values{prices.estimates(), {}, prices.convergence(), prices.paths()};
  const GreekSums greeks{greek_sums(part, sums, wanted, passes, unfinished), std::move(trials),
                         trial_share(simulation_)};
  const std::vector<Estimate> estimates = greeks.estimates();
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    if (!unfinished.contains(wanted[k])) values.greeks[wanted[k]] = estimates[k];
  }
  add_known_trades(part, market_of(model_).spot, values);
  return values;
}

}  // namespace gridstride::finance::equity
