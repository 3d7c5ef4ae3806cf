#include "finance/equity/engine.hpp"

#include <algorithm>
#include <cmath>

#include "finance/equity/closed_form.hpp"

namespace gridstride::finance::equity {
namespace {

using montecarlo::BatchSums;

/// The training of one option holds three numbers for each path and exercise date, and may have this many.
constexpr std::int64_t max_training_samples = std::int64_t{1} << 28U;

/// The parameters that drive the variance. Their Greeks are finite differences where
/// has_infinite_variance_greeks().
constexpr std::array<std::pair<EquityGreek, double Heston::*>, 4> variance_parameters{
    {{EquityGreek::v0, &Heston::v0},
     {EquityGreek::kappa, &Heston::kappa},
     {EquityGreek::theta, &Heston::theta},
     {EquityGreek::xi, &Heston::xi}}};

/// Moves a parameter 5% each way. A difference's bias goes as the square of that, and its variance as the
/// inverse.
std::array<Heston, 2> bumped(const Heston& model, double Heston::* parameter) {
  const bool variance = parameter == &Heston::v0 || parameter == &Heston::theta;
  const double least = variance ? std::max({model.v0, model.theta, 1e-3}) / 10 : 0.05;
  const double width = 0.05 * std::max(model.*parameter, least);
  std::array ends{model, model};
  ends[0].*parameter = std::max(model.*parameter - width, 0.0);
  ends[1].*parameter += width;
  return ends;
}

/// Picks the book's value and its derivatives, in the order of Sensitivity, from among the kernel's sums.
BatchSums sensitivities_in(const RawSums<OutputLayout>& raw) {
  return raw.sums.mapped(sensitivity_count, [&](std::span<const double> outputs, std::span<double> scaled) {
    for (std::size_t k = 0; raw.layout.sensitivities + k < outputs.size(); ++k)
      scaled[k] = raw.layout.largest_notional * outputs[raw.layout.sensitivities + k];
  });
}

}  // namespace

Engine::Engine(const EquityModel& model, std::span<const Contract> book, const Simulation& simulation)
    : model_(simulated(model)),
      timeline_(std::make_shared<const Timeline>(model_, book, simulation.steps_per_year)),
      greeks_(simulation.greeks),
      controlled_(is_controlled(simulation)) {
  const std::int64_t training_paths = training_simulation(simulation, 0).paths.value_or(0);
  for (const Contract& contract : book) {
    const std::int64_t dates = decision_count(contract);
    require(
        dates * training_paths <= max_training_samples,
        "an option has {} exercise dates, which times {} training_paths is more than {}; lower one of them",
        dates, training_paths, max_training_samples);
  }
}

int Engine::pass_count() const {
  return 1 + (takes_differences() ? 2 * int{variance_parameters.size()} : 0);
}

BatchSums Engine::prices(std::span<const Contract> trades, const RawSums<Layout>& raw) const {
  std::vector<double> discounts;
  std::vector<double> control_means;
  for (const Contract& contract : trades) {
    discounts.push_back(std::exp(-spot_and_carry(model_).rate * contract.expiry));
    control_means.push_back(contract.known ? 0 : control_of(model_, contract).mean);
  }
  // Each trade has a pair of outputs: its payoff and its control variate.
  const BatchSums pairs = raw.sums.mapped(2 * std::ssize(trades), [&](auto outputs, auto pair) {
    for (std::size_t t = 0; t < trades.size(); ++t) {
      const auto [at_expiry, early] = raw.layout.trades[t];
      if (at_expiry >= 0) pair[2 * t] += discounts[t] * outputs[at_expiry];
      if (early >= 0) pair[2 * t] += outputs[early];
      if (controlled_ && !trades[t].known)
        pair[(2 * t) + 1] = outputs[1 + (at_expiry >= 0 ? at_expiry : early)];
    }
  });
  return at_notionals(trades, pairs.controlled(control_means));
}

BatchSums Engine::greek_sums(std::span<const Contract> /*trades*/, const RawSums<Layout>& raw,
                             const Rerun<Engine>& rerun, std::set<int>& unfinished) const {
  const std::vector<EquityGreek> wanted = greeks_of(model_, greeks_);
  BatchSums all = sensitivities_in(raw).mapped(std::ssize(wanted), [&](auto sensitivities, auto results) {
    for (std::size_t k = 0; k < wanted.size(); ++k)
      results[k] = greek_from(sensitivities, wanted[k], spot_and_carry(model_).spot);
  });
  if (!takes_differences()) return all;
  const auto rerun_in = [&](const Heston& model) {
    Engine other = *this;
    other.model_ = model;
    other.greeks_ = Greeks::delta;
    return rerun(other);
  };
  for (const auto& [greek, parameter] : variance_parameters) {
    const int column = static_cast<int>(std::ranges::find(wanted, greek) - wanted.begin());
    const auto [lower, upper] = bumped(std::get<Heston>(model_), parameter);
    const auto below = rerun_in(lower);
    const auto above = rerun_in(upper);
    if (!below || !above) {
      unfinished.insert(column);
      continue;
    }
    BatchSums slope =
        sensitivities_in(*above).minus(sensitivities_in(*below), 1 / (upper.*parameter - lower.*parameter));
    for (int batch = 0; batch < montecarlo::batch_count; ++batch)
      all.batch(batch)[column] = slope.batch(batch)[worth];
  }
  return all;
}

void Engine::finish(std::span<const Contract> trades, const PassSums& pass, BookValue& value) const {
  Sensitivities known_total{};
  for (std::size_t t = 0; t < trades.size(); ++t) {
    const auto& known = trades[t].known;
    if (!known) continue;
    value.trades[t].price = {0 + (trades[t].notional * (*known)[worth]), 0.0};
    for (std::size_t k = 0; k < known_total.size(); ++k) known_total[k] += trades[t].notional * (*known)[k];
  }
  value.book.price.value += known_total[worth];
  for (PartialPrice& partial : value.convergence) partial.price.value += known_total[worth];
  if (!pass.greeks) return;
  const std::vector<EquityGreek> wanted = greeks_of(model_, greeks_);
  std::vector<Estimate> estimates = pass.greeks->estimates();
  for (int k = 0; k < std::ssize(wanted); ++k) {
    estimates[k].value += greek_from(known_total, wanted[k], spot_and_carry(model_).spot);
    if (!pass.unfinished_greeks.contains(k))
      value.book.greeks.push_back(
          {greek_names.at(static_cast<int>(wanted[k])), GreekList::Form::single, {estimates[k]}});
  }
}

}  // namespace gridstride::finance::equity
