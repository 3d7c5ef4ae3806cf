#include "finance/equity/closed_form.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace gridstride {
namespace finance::equity {
namespace {

ClosedForm to_closed_form(const EquityModel& model, const Sensitivities& sensitivities) {
  ClosedForm form{.price = sensitivities[worth]};
  for (const EquityGreek greek : greeks_of(model, Greeks::all))
    form.greeks[greek] = greek_from(sensitivities, greek, spot_and_carry(model).spot);
  return form;
}

}  // namespace

std::optional<Sensitivities> discounted(Sensitivities mean, double rate, double expiry) {
  mean[to_discount] = -expiry * mean[worth];
  for (double& each : mean) each *= std::exp(-rate * expiry);
  if (!std::ranges::all_of(mean, [](double each) { return std::isfinite(each); })) return std::nullopt;
  return mean;
}

std::vector<std::optional<Sensitivities>> exact_values(const EquityModel& model,
                                                       std::span<const Contract> book) {
  const double rate = spot_and_carry(model).rate;
  std::vector<std::optional<Sensitivities>> values(book.size());
  // Far strikes need finer quadrature, so they are kept apart.
  std::map<std::pair<double, int>, std::vector<std::size_t>> by_expiry;
  for (std::size_t t = 0; t < book.size(); ++t) {
    const Contract& contract = book[t];
    if (contract.known) values[t] = *contract.known;
    if (contract.known || contract.barrier || is_early(contract) ||
        contract.underlying == Underlying::arithmetic)
      continue;
    if (const auto* lognormal = std::get_if<BlackScholes>(&model)) {
      values[t] = discounted(
          lognormal_payoff(*lognormal, contract, contract.underlying, contract.power, contract.payoff), rate,
          contract.expiry);
    } else if (contract.underlying == Underlying::spot) {
      by_expiry[{contract.expiry, std::ilogb(0.5 + std::abs(contract.payoff.log_strike))}].push_back(t);
    }
  }
  for (const auto& [key, trades] : by_expiry) {
    const double expiry = key.first;
    std::vector<Payoff<double>> payoffs;
    for (const std::size_t t : trades) payoffs.push_back(book[t].payoff);
    const auto found = heston_payoffs(std::get<Heston>(model), expiry, payoffs);
    for (std::size_t k = 0; k < found.size(); ++k) values[trades[k]] = discounted(found[k], rate, expiry);
  }
  return values;
}

Sensitivities lognormal_payoff(const BlackScholes& model, const Contract& contract, Underlying underlying,
                               double power, const Payoff<double>& payoff) {
  const double n = underlying == Underlying::geometric ? contract.dates : 1;
  // The logarithm's mean grows over the first of these times, and its variance over the second.
  const double mean_time = power * contract.expiry * (n + 1) / (2 * n);
  const double variance_time = power * mean_time * (2 * n + 1) / (3 * n);
  const double sigma = model.volatility;
  const Smoothed<double> found =
      smooth(payoff, Lognormal<double>((model.rate - model.dividend - (sigma * sigma / 2)) * mean_time,
                                       sigma * sigma * variance_time));
  Sensitivities sensitivities{};
  sensitivities[worth] = found.value;
  sensitivities[to_shift] = power * found.by_centre;
  sensitivities[to_shift_twice] = power * power * found.curvature;
  sensitivities[to_carry] = mean_time * found.by_centre;
  sensitivities[to_parameter] = sigma * ((variance_time * found.curvature) - (mean_time * found.by_centre));
  return sensitivities;
}

Control control_of(const EquityModel& model, const Contract& contract) {
  const auto* lognormal = std::get_if<BlackScholes>(&model);
  const bool arithmetic = contract.underlying == Underlying::arithmetic;
  const bool bounded = contract.payoff.sign < 0 && contract.numeraire == Numeraire::bank_account;
  if (lognormal != nullptr && (arithmetic || contract.barrier) && (bounded || !contract.heavy_tail)) {
    const Underlying underlying = arithmetic ? Underlying::geometric : Underlying::spot;
    const auto mean_of = [&](const Payoff<double>& payoff) {
      return lognormal_payoff(*lognormal, contract, underlying, 1, payoff)[worth];
    };
    Payoff<double> digital = contract.payoff;
    digital.slope = 0;
    digital.constant = 1;
    const double mean = mean_of(contract.payoff);
    return {underlying, contract.payoff, {mean, mean / mean_of(digital)}};
  }
  // The control is the underlying itself. An infinite size for its rare paths turns it off.
  const Contract average{
      .expiry = contract.expiry,
      .dates = contract.dates,
      .underlying = contract.underlying == Underlying::spot ? Underlying::spot : Underlying::arithmetic};
  const double mean = forward_level(spot_and_carry(model), average).level;
  const double size =
      contract.heavy_tail ? INFINITY : mean * std::sqrt(expected_variance(model, contract.expiry)) / 2;
  return {average.underlying, vanilla(1, 0), {mean, size}};
}

HeldValues held_values(const EquityModel& model, std::span<const Contract> contracts) {
  std::vector<std::optional<Sensitivities>> values = exact_values(model, contracts);
  Sensitivities total{};
  for (std::size_t t = 0; t < values.size(); ++t) {
    Sensitivities held = values[t].value_or(Sensitivities{NAN});
    for (double& each : held) each = 0 + (contracts[t].notional * each);  // never a negative zero
    values[t].reset();
    if (!std::ranges::all_of(held, [](double x) { return std::isfinite(x); })) continue;
    std::ranges::transform(total, held, total.begin(), std::plus{});
    values[t] = held;
  }
  const bool complete = std::ranges::all_of(values, [](const auto& value) { return value.has_value(); });
  return {complete ? std::optional(total) : std::nullopt, std::move(values)};
}

ClosedForms closed_forms_of(const EquityModel& model, std::span<const Contract> contracts) {
  const auto named = [&](const std::optional<Sensitivities>& value) {
    return value ? std::optional(to_closed_form(model, *value)) : std::nullopt;
  };
  const HeldValues values = held_values(model, contracts);
  ClosedForms forms{named(values.book), {}};
  for (const auto& value : values.trades) forms.trades.push_back(named(value));
  return forms;
}

}  // namespace finance::equity

ClosedForms closed_forms(const EquityModel& model, std::span<const Option> book) {
  return finance::equity::closed_forms_of(model, finance::equity::make_contracts(model, book));
}

}  // namespace gridstride
