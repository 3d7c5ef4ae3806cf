#include "finance/marks/marks.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <numbers>

#include "core/require.hpp"

namespace gridstride::finance {
namespace {

/// Returns the time value of a displaced lognormal rate whose option at the money has this normal deviation.
Active skewed_by_displacement(const Active& moneyness, const Active& level, const Active& deviation) {
  const Active at_the_money = bachelier(0, deviation);
  require(at_the_money.value < 0.999 * level.value,
          "no lognormal volatility of its rate plus the displacement gives the quote's price; raise "
          "displacement");
  const double root = 2 * std::numbers::sqrt2 * boost::math::erf_inv(at_the_money.value / level.value);
  const double vega =
      level.value * std::exp(-root * root / 8) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return displaced_black(moneyness, level,
                         implicit_root(root, displaced_black(0, level, root) - at_the_money, vega));
}

}  // namespace

Marks::Marks(MarketTape& market, const LiborMarketModel& model) : market_(market), of_cube_(market.curve()) {
  if (!model.calibration) return;
  const Calibration& fit = *model.calibration;
  of_cube_ = Calendar(fit.swaption_index.value_or(fit.index), of_cube_.today());
  if (!fit.quotes.empty()) cube_.emplace(market, fit);
  if (fit.skew.values.empty()) displacement_ = model.displacement;
  for (const Curve* curve : all_curves(market.curve())) {
    const Index index = Calendar(*curve).index();
    if (CapletSurface surface(market, fit, index); !surface.empty())
      caplets_.emplace(index, std::move(surface));
  }
}

bool Marks::can_value(const RateOption& option) const {
  return option.time == 0 ||
         (option.plain && (cube_ || (option.plain->is_caplet && caplets_.contains(option.plain->index))));
}

Active Marks::by_cube(SwaptionCube& cube, const RateOption& option, const PlainTerms& terms,
                      const Active& swap) {
  // The quotes are of swaps with a yearly fixed leg in the index's day count. Any other swap is taken as that
  // one, struck so as to have the same value. One shorter than a year is taken as a share of the yearly swap.
  const double start = of_cube_.time(terms.start);
  const double length = of_cube_.time(terms.end) - start;
  const CashFlows standard =
      length < 0.95
          ? CashFlows{{year_fraction(of_cube_.conventions().day_count, terms.start, terms.end) /
                           year_fraction(of_cube_.conventions().day_count, terms.start,
                                         add_months(terms.start, 12)) *
                           year_fraction(of_cube_.conventions().fixed_day_count, terms.start,
                                         add_months(terms.start, 12)),
                       start + 1}}
          : leg_flows(standard_leg(of_cube_,
                                   of_cube_.schedule(terms.start, of_cube_.unadjusted(terms.start, terms.end),
                                                     Frequency::annual),
                                   false),
                      {of_cube_, 0, nullptr}, true);
  const Active annuity = terms.notional * market_.present_value(standard);
  const Active moneyness = -option.direction * swap / annuity;
  const Active intrinsic = intrinsic_value(moneyness, option.direction);
  if (cube.has_smiles()) return annuity * (intrinsic + cube.time_value(option.time, length, moneyness));
  const Active deviation = cube.deviation(option.time, length);
  if (!displacement_) return annuity * (intrinsic + bachelier(moneyness, deviation));
  const Active forward = (terms.strike * market_.present_value(option.annuity) / annuity) - moneyness;
  return annuity * (intrinsic + skewed_by_displacement(moneyness, forward + *displacement_, deviation));
}

Actives Marks::prices(std::span<const RateOption> options) {
  Actives prices;
  std::map<std::pair<std::size_t, double>, Active> by_strip_and_strike;
  for (const RateOption& option : options) {
    const Active swap = market_.present_value(option.flows);
    if (option.time == 0 || !option.plain) {
      prices.push_back(swap.value > 0 ? swap : Active(0));
      continue;
    }
    const PlainTerms& terms = *option.plain;
    const auto surface = terms.is_caplet ? caplets_.find(terms.index) : caplets_.end();
    if (surface == caplets_.end()) {
      prices.push_back(
          by_cube(cube_.value(), option, terms, swap));  // NOLINT(*-unchecked-optional-access): can_value()
      continue;
    }
    const std::size_t strip = surface->second.strip_of(of_cube_.time(terms.end));
    const auto [volatility, is_new] = by_strip_and_strike.try_emplace({strip, terms.strike});
    if (is_new) volatility->second = surface->second.volatility(strip, terms.strike);
    const Active annuity = market_.present_value(option.annuity);
    const Active moneyness = -option.direction * swap / annuity;
    prices.push_back(annuity *
                     (intrinsic_value(moneyness, option.direction) +
                      bachelier(moneyness, volatility->second * sqrt_of(market_.time_until(option.time)))));
  }
  return prices;
}

Active par_yield_factor(MarketTape& market, const RateOption& option) {
  if (!option.plain)
    refuse("settlement at the par yield needs a plain swap, with one notional and one strike");
  const Active annuity = market.present_value(option.annuity);
  const Active rate =
      option.plain->strike + (option.direction * market.present_value(option.flows) / annuity);
  Active discount = market.discount(Calendar(market.curve()).time(option.plain->start));
  Active at_par_yield;
  for (const CashFlow& flow : option.annuity) {
    discount = discount / (1 + (rate * (flow.amount / option.plain->notional)));
    at_par_yield += flow.amount * discount;
  }
  return at_par_yield / annuity;
}

}  // namespace gridstride::finance
