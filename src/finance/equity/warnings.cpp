#include "finance/equity/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/grouped_warnings.hpp"
#include "finance/pricing/percent_warning.hpp"

namespace gridstride::finance::equity {
namespace {

constexpr std::string_view far_off =
    "an estimate is over five errors from its closed form, so do not rely on its error";

/// Describes the first of a value's figures that is far from its closed form, if any is. The time steps and
/// the finite differences are allowed a small bias.
std::optional<std::string> first_miss(const PositionValue& value, bool with_price) {
  if (!value.closed_form) return std::nullopt;
  const double price = value.closed_form->price.value;
  const auto miss = [](std::string_view name, const Estimate& estimate, double exact, double bias) {
    const double error = estimate.error.value_or(0);
    return error > 0 && std::abs(estimate.value - exact) > (5 * error) + bias + 1e-12
               ? std::optional(fmt::format("{} is {:.6g} for {:.6g}", name, estimate.value, exact))
               : std::nullopt;
  };
  auto found = with_price ? miss("the price", value.price, price, 5e-4 * std::abs(price)) : std::nullopt;
  for (std::size_t k = 0; k < value.greeks.size() && !found; ++k) {
    const GreekList& greek = value.greeks[k];
    const double exact = value.closed_form->greeks.at(k).values.at(0).value;
    // A Greek by a parameter may be near zero, and then has the price's own bias.
    const double least = greek.name == "spot" || greek.name == "gamma" ? 0 : 5e-4 * std::abs(price);
    found = miss(greek.name, greek.values.at(0), exact, (0.01 * std::abs(exact)) + least);
  }
  return found;
}

}  // namespace

void warn_if_grids_miss(double target_error, BookValue& result) {
  double error = 0;
  for (const PositionValue& trade : result.trades)
    error += std::abs(trade.upper.value_or(trade.price).value - trade.price.value);
  if (error > target_error)
    result.warnings.push_back(fmt::format(
        "the grids for early exercise may be off by {:.2g}, which is above the target error", error));
}

void warn_of_misses(BookValue& result) {
  GroupedWarnings misses;
  for (const PositionValue& trade : result.trades) {
    if (const auto miss = first_miss(trade, true)) misses.add(trade.id, far_off, *miss);
  }
  misses.append_to(result.warnings);
  if (const auto miss = first_miss(result.book, result.trades.size() > 1))
    result.warnings.push_back(fmt::format("the book: {} ({})", far_off, *miss));
}

void warn_of_suspect_input(const EquityModel& model, std::span<const Contract> contracts, BookValue& result) {
  std::vector<std::string>& warnings = result.warnings;
  const SpotAndCarry market = spot_and_carry(model);
  warn_if_percent("rate", market.rate, 0.5, warnings);
  warn_if_percent("dividend", market.dividend, 0.5, warnings);
  if (const auto* heston = std::get_if<Heston>(&model)) {
    if (const double rho = std::get<Heston>(simulated(model)).rho;
        rho != heston->rho && std::ranges::any_of(contracts, is_simulated))
      warnings.push_back(
          fmt::format("rho is simulated as {}, since gamma needs some noise that is the spot's own", rho));
    if (const double variance = std::max(heston->v0, heston->theta); variance >= 2)
      warnings.push_back(fmt::format("v0 and theta are variances, so {} is a volatility of {:.0f}%", variance,
                                     100 * std::sqrt(variance)));
  } else {
    warn_if_percent("volatility", std::get<BlackScholes>(model).volatility, 3, warnings);
  }

  GroupedWarnings of_trades;
  const auto warn_of = [&](std::string_view kind, const auto& applies) {
    for (std::size_t t = 0; t < contracts.size(); ++t) {
      if (!contracts[t].known && applies(contracts[t], result.trades[t]))
        of_trades.add(result.trades[t].id, kind);
    }
  };
  warn_of("the spot is already at or past the barrier, which counts only on the dates to come",
          [](const Contract& contract, const PositionValue&) {
            return contract.barrier && contract.barrier->side * contract.barrier->log_level >= 0;
          });
  warn_of("the grid's own error, which `upper` shows, may be over 0.05% of the price",
          [](const Contract& contract, const PositionValue& value) {
            const double gap = std::abs(value.upper.value_or(value.price).value - value.price.value);
            return gap > (5e-4 * std::abs(value.price.value)) + (1e-7 * std::abs(contract.notional));
          });
  warn_of("the variance explodes on the paths that carry this call, so its errors may be too small",
          [](const Contract& contract, const PositionValue&) {
            return contract.heavy_tail && contract.payoff.slope > 0 &&
                   contract.numeraire != Numeraire::share && contract.barrier &&
                   (contract.barrier->side > 0 || contract.barrier->knocks_in);
          });
  of_trades.append_to(warnings);
}

}  // namespace gridstride::finance::equity
