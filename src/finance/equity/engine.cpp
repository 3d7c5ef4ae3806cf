#include "finance/equity/engine.hpp"

#include <algorithm>
#include <cmath>

#include "finance/equity/closed_form.hpp"
#include "finance/equity/heavy_tails.hpp"
#include "finance/equity/step_table.hpp"

namespace gridstride::finance::equity {
namespace {

using montecarlo::BatchSums;

/// Returns about how fast the chance of a rare payoff changes with a Greek's input, in proportion to itself.
/// The payoff is taken to be three standard deviations away, where its density goes as exp(-z² / 2).
double rare_slope(const EquityModel& model, EquityGreek greek, double expiry) {
  constexpr double z = 3;
  const double variance = std::max(expected_variance(model, expiry), 1e-12);
  const double by_log_spot = z / std::sqrt(variance);
  const double by_spot = by_log_spot / spot_and_carry(model).spot;
  using enum EquityGreek;
  if (greek == spot) return by_spot;
  if (greek == gamma) return by_spot * by_spot;
  if (greek == rate || greek == dividend) return by_log_spot * expiry;
  if (greek == volatility) return z * z * std::sqrt(expiry / variance);
  if (greek == xi || greek == rho) return 1;
  // The other parameters act through the expected variance.
  constexpr double bump = 1e-6;
  Heston moved = std::get<Heston>(model);
  moved.*heston_parameters.at(static_cast<int>(greek) - static_cast<int>(v0)) += bump;
  return z * z / 2 * std::abs(expected_variance(moved, expiry) - variance) / (bump * variance);
}

/// Returns the same for a Greek that is a difference, of a payoff with a jump. A bump takes a few paths over
/// the jump, and those few are then most of the Greek. Smoothing leaves each about a third of its size.
double jump_slope(const EquityModel& model, EquityGreek greek, const Contract& contract, double bump_share) {
  const int companion = static_cast<int>(greek) - static_cast<int>(EquityGreek::v0);
  const bool jumps = contract.payoff.slope == 0 || contract.barrier;
  if (!jumps || companion < 0 || companion >= companion_count || !has_infinite_variance_greeks(model))
    return 0;
  return 1 /
         (3 *
          Companions(std::get<Heston>(model), Numeraire::bank_account, bump_share).widths().at(companion));
}

/// Applies `map` to the sums of each plan, and adds up the results.
template <class Map>
BatchSums over_plans(const RawSums<OutputLayout>& raw, const Map& map) {
  BatchSums total = map(raw.parts[0].layout, raw.parts[0].sums);
  for (const auto& [layout, sums] : std::span(raw.parts).subspan(1)) total = total.plus(map(layout, sums));
  return total;
}

/// Picks the book's value and its derivatives, in the order of Sensitivity, from among the kernel's sums.
BatchSums sensitivities_in(const EquityModel& model, const RawSums<OutputLayout>& raw) {
  return over_plans(raw, [&](const OutputLayout& layout, const BatchSums& sums) {
    return sums.mapped(sensitivity_count, [&](std::span<const double> outputs, std::span<double> results) {
      Sensitivities scaled{};
      for (std::size_t k = 0; layout.sensitivities + k < outputs.size(); ++k)
        scaled[k] = layout.largest_notional * outputs[layout.sensitivities + k];
      std::ranges::copy(layout.numeraire == Numeraire::share ? from_reciprocal(model, scaled) : scaled,
                        results.begin());
    });
  });
}

}  // namespace

Engine::Engine(const EquityModel& model, std::span<const Contract> book, const Simulation& simulation)
    : model_(simulated(model)),
      timeline_(std::make_shared<const Timeline>(model_, book, simulation)),
      greeks_(simulation.greeks),
      controlled_(is_controlled(simulation)),
      bump_share_(bump_share(simulation)),
      replays_(simulation.normals.has_value()),
      chooses_steps_(std::holds_alternative<Heston>(model) && simulation.steps_per_year == 0 &&
                     !simulation.normals && (simulation.target_error || !timeline_->has_spare_steps())) {}

Engine Engine::with_steps_divided(int parts) const {
  Engine finer = *this;
  finer.timeline_ = std::make_shared<const Timeline>(timeline_->divided(parts));
  return finer;
}

BatchSums Engine::prices(std::span<const Contract> trades, const RawSums<Layout>& raw) const {
  return over_plans(raw, [&](const OutputLayout& layout, const BatchSums& sums) {
    std::vector<double> discounts(trades.size());
    // Each simulated trade has a pair of outputs: its payoff and its control variate.
    std::vector<montecarlo::ControlVariate> controls(layout.sensitivities / 2);
    for (std::size_t t = 0; t < trades.size(); ++t) {
      if (layout.trades[t] < 0) continue;
      discounts[t] = std::exp(-market_in(model_, layout.numeraire).rate * trades[t].expiry);
      if (controlled_) controls[layout.trades[t] / 2] = control_of(model_, trades[t]).variate;
    }
    const auto priced = [&](const BatchSums& payoffs, int spacing) {
      return payoffs.mapped(1 + std::ssize(trades), [&](auto outputs, auto prices) {
        for (std::size_t t = 0; t < trades.size(); ++t) {
          if (layout.trades[t] < 0) continue;
          add_price(prices, t, trades[t].notional, discounts[t] * outputs[layout.trades[t] / 2 * spacing]);
        }
      });
    };
    return controlled_ ? priced(sums.controlled(controls), 1) : priced(sums, 2);
  });
}

double Engine::rare_payoff(const Contract& contract) const {
  if (!is_simulated(contract)) return 0;
  const Payoff<double>& payoff = contract.payoff;
  const double discount = std::exp(-spot_and_carry(model_).rate * contract.expiry);
  // A path that gets past a far strike at all goes about half a standard deviation further. If no path has,
  // then by the rule of three the chance is under 3 in their number, which 1.5 errors of this size cover.
  const double excess = std::min(std::sqrt(expected_variance(model_, contract.expiry)) / 2, 0.5);
  double size = discount * (payoff.slope == 0 ? 1 : std::abs(payoff.strike) * excess);
  if (contract.numeraire == Numeraire::share)
    size = excess * std::exp(-spot_and_carry(model_).dividend * contract.expiry);
  return 1.5 * std::abs(contract.notional) * size;
}

BatchSums Engine::greek_sums(std::span<const Contract> /*trades*/, const RawSums<Layout>& raw,
                             int /*threads*/) const {
  const std::vector<EquityGreek> wanted = greeks_of(model_, greeks_);
  return sensitivities_in(model_, raw).mapped(std::ssize(wanted), [&](auto sensitivities, auto results) {
    for (std::size_t k = 0; k < wanted.size(); ++k)
      results[k] = greek_from(sensitivities, wanted[k], spot_and_carry(model_).spot);
  });
}

void Engine::finish(std::span<const Contract> trades, const PassSums& pass, BookValue& value) const {
  Sensitivities known_total{};
  for (std::size_t t = 0; t < trades.size(); ++t) {
    const Contract& contract = trades[t];
    PositionValue& trade = value.trades[t];
    const auto& known = contract.known ? contract.known : contract.forward;
    if (!known) continue;
    trade.price.value += contract.notional * (*known)[worth];
    for (std::size_t k = 0; k < known_total.size(); ++k) known_total[k] += contract.notional * (*known)[k];
    if (!contract.known) continue;
    trade.price.error = 0;
    trade.method = contract.grid_error ? Method::finite_differences : Method::exact;
    if (is_early(contract))
      trade.upper = {trade.price.value + (contract.notional * contract.grid_error.value_or(0)), 0.0};
  }
  value.book.price.value += known_total[worth];
  for (PartialPrice& partial : value.convergence) partial.price.value += known_total[worth];
  if (!pass.greeks) return;
  const std::vector<EquityGreek> wanted = greeks_of(model_, greeks_);
  std::vector<Estimate> estimates = pass.greeks->estimates();
  for (int k = 0; k < std::ssize(wanted); ++k) {
    estimates[k].value += greek_from(known_total, wanted[k], spot_and_carry(model_).spot);
    for (std::size_t t = 0; t < trades.size() && estimates[k].error && !replays_; ++t) {
      if (!is_simulated(trades[t])) continue;
      const double one_path =
          rare_payoff(trades[t]) * std::max(rare_slope(model_, wanted[k], trades[t].expiry),
                                            jump_slope(model_, wanted[k], trades[t], bump_share_));
      estimates[k].error =
          std::hypot(estimates[k].error.value_or(0), one_path / static_cast<double>(value.run.paths));
    }
    value.book.greeks.push_back(
        {greek_names.at(static_cast<int>(wanted[k])), GreekList::Form::single, {estimates[k]}});
  }
}

}  // namespace gridstride::finance::equity
