#include "finance/equity/warnings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/grouped_warnings.hpp"
#include "finance/pricing/percent_warning.hpp"

namespace gridstride::finance::equity {
namespace {

/// From when the price's variance is infinite (Andersen and Piterbarg), or under Black-Scholes so large that
/// a sample misses the paths that carry it.
double heavy_tail_time(const EquityModel& model) {
  const auto* heston = std::get_if<Heston>(&model);
  if (heston == nullptr) return 6 / std::pow(std::get<BlackScholes>(model).volatility, 2);
  const double drift = (2 * heston->rho * heston->xi) - heston->kappa;
  const double discriminant = (drift * drift) - (2 * heston->xi * heston->xi);
  const double root = std::sqrt(std::abs(discriminant));
  if (discriminant < 0) return 2 * std::atan2(root, drift) / root;
  return drift <= 0 ? INFINITY : std::log((drift + root) / (drift - root)) / root;
}

}  // namespace

void warn_of_suspect_input(const EquityModel& model, std::span<const Contract> contracts,
                           double steps_per_year, BookValue& result) {
  std::vector<std::string>& warnings = result.warnings;
  const SpotAndCarry market = spot_and_carry(model);
  warn_if_percent("rate", market.rate, 0.5, warnings);
  warn_if_percent("dividend", market.dividend, 0.5, warnings);
  if (const auto* heston = std::get_if<Heston>(&model)) {
    if (const double rho = std::get<Heston>(simulated(model)).rho; rho != heston->rho)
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
      if (!contracts[t].known && applies(contracts[t], result.trades[t].price))
        of_trades.add(result.trades[t].id, kind);
    }
  };
  warn_of("the spot is already at or past the barrier, which counts only on the dates to come",
          [](const Contract& contract, const Estimate&) {
            return contract.barrier && contract.barrier->side * contract.barrier->log_level >= 0;
          });
  warn_of("every path paid the same, so the error says nothing of rarer ones", is_flat_by_chance);
  warn_of("an American this short has under five exercise dates; raise steps_per_year for more",
          [&](const Contract& contract, const Estimate&) {
            return contract.exercise == EarlyExercise::any_time && contract.expiry * steps_per_year < 4.001;
          });
  warn_of(
      "this far past Feller's condition, the Greeks of early exercise may miss by 10% beyond their errors",
      [&](const Contract& contract, const Estimate&) {
        return is_early(contract) && has_infinite_variance_greeks(model) && !result.book.greeks.empty();
      });
  warn_of("by expiry the spot has so heavy a tail that a call's errors may be too small",
          [from = heavy_tail_time(model)](const Contract& contract, const Estimate&) {
            return contract.payoff.slope > 0 && contract.expiry > from;
          });
  of_trades.append_to(warnings);
}

}  // namespace gridstride::finance::equity
