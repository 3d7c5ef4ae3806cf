#include "finance/marks/caplet_surface.hpp"

#include <algorithm>
#include <map>

namespace gridstride::finance {
namespace {

/// A caplet that ends within this many years after a quoted cap counts as part of it.
constexpr double strip_slack = 0.04;

}  // namespace

CapletSurface::Caplets::Caplets(std::span<const Caplet> caplets) : all(caplets.begin(), caplets.end()) {
  for (const Caplet& caplet : all) {
    annuity += caplet.annuity;
    forward += caplet.annuity * caplet.forward;
  }
  forward = forward / annuity;
}

std::vector<Optionlet> CapletSurface::Caplets::struck_at(const Active& strike) const {
  std::vector<Optionlet> options;
  options.reserve(all.size());
  for (const Caplet& caplet : all) options.push_back({caplet.annuity, strike - caplet.forward, caplet.time});
  return options;
}

Active CapletSurface::Caplets::dispersion(const Active& strike) const {
  const double side = is_call_side(strike - forward) ? 1 : -1;
  Active value;
  for (const Caplet& caplet : all) value += caplet.annuity * intrinsic_value(strike - caplet.forward, side);
  return value;
}

std::vector<SmilePoint> CapletSurface::Caplets::points_of(const std::vector<Quoted>& quotes) const {
  std::vector<SmilePoint> points;
  for (const Quoted& quote : quotes) {
    const Active moneyness = quote.strike - forward;
    points.push_back(
        {moneyness, implied_deviation(moneyness, (quote.time_value + dispersion(quote.strike)) / annuity)});
  }
  return points;
}

Active CapletSurface::Strip::time_value(const Active& strike) const {
  const Active smooth = smile.time_value(strike - caplets.forward);
  const auto after = std::ranges::upper_bound(corrections, strike.value, {},
                                              [](const Correction& each) { return each.strike.value; });
  Active factor = after == corrections.end() ? corrections.back().factor : after->factor;
  if (after != corrections.begin() && after != corrections.end()) {
    const Correction& before = *std::prev(after);
    const Active share = (strike - before.strike) / (after->strike - before.strike);
    factor = before.factor + ((factor - before.factor) * share * share * (3 - (2 * share)));
  }
  return (caplets.annuity * smooth * factor) - caplets.dispersion(strike);
}

CapletSurface::CapletSurface(MarketTape& market, const Calibration& fit, Index index) {
  std::map<double, std::vector<std::size_t>> by_maturity;
  for (std::size_t k = 0; k < fit.caps.size(); ++k) {
    if (fit.caps[k].index.value_or(fit.index) == index) by_maturity[fit.caps[k].maturity].push_back(k);
  }
  for (const auto& [maturity, quotes] : by_maturity)
    add_strip(market, fit, Projection::of(market.curve(), index), quotes);
  market.tape().keep();
}

void CapletSurface::add_strip(MarketTape& market, const Calibration& fit, const Projection& projection,
                              const std::vector<std::size_t>& quotes) {
  const Calendar& calendar = projection.calendar;
  const Date start = calendar.spot(calendar.today());
  const Frequency frequency =
      calendar.conventions().is_overnight() ? Frequency::quarterly : floating_frequency(calendar.index());
  const Leg leg = standard_leg(
      calendar, calendar.schedule(start, calendar.maturity(start, {fit.caps[quotes[0]].maturity}), frequency),
      true);
  std::vector<Caplet> added;
  for (std::size_t k = 0; k < leg.payments.size(); ++k) {
    const double time = projection.option_time(leg.dates[k], leg.dates[k + 1], leg.fixing_days);
    // Euribor's first period is fixed today, and is no part of a quoted cap.
    if (time == 0 || (!empty() && calendar.time(leg.dates[k + 1]) < strips_.back().end + strip_slack))
      continue;
    const auto value = [&](bool unit_rate) {
      CashFlows flows;
      add_coupon(flows, leg, k, leg.dates[k], projection, unit_rate);
      return market.present_value(flows);
    };
    const Active annuity = value(true);
    added.push_back({annuity, value(false) / annuity, time});
  }
  if (added.empty()) return;
  const Caplets own(added);
  added.insert(added.begin(), caplets_.begin(), caplets_.end());
  const Caplets whole(added);

  std::vector<Quoted> caps;
  for (const std::size_t k : quotes) {
    const CapQuote& quote = fit.caps[k];
    const Active strike = quote.strike ? Active(*quote.strike) : whole.forward;
    const Active value =
        time_value(whole.struck_at(strike), market.input(market.layout().caps + k, quote.volatility));
    if (value.value > 0) caps.push_back({k, strike, value});
  }
  std::ranges::sort(caps, {}, [](const Quoted& cap) { return cap.strike.value; });
  // The quote at the money may be very near another strike. If the two disagree, it is the one to go.
  const auto count_arbitrages = [&](const std::vector<Quoted>& list) {
    return std::ranges::count(find_arbitrages(whole.points_of(list)), true);
  };
  std::vector<Quoted> struck = caps;
  const bool has_at_the_money =
      std::erase_if(struck, [&](const Quoted& cap) { return !fit.caps[cap.quote].strike; }) > 0;
  if (has_at_the_money && !struck.empty() && count_arbitrages(struck) < count_arbitrages(caps)) {
    arbitrages_.push_back(quotes[0]);  // it comes first in their order
    caps = struck;
  }
  // Each quote that is no arbitrage itself leaves a value for the caplets that it adds.
  const std::vector<bool> is_arbitrage = find_arbitrages(whole.points_of(caps));
  std::vector<Quoted> kept;
  for (std::size_t k = 0; k < caps.size(); ++k) {
    Quoted cap = caps[k];
    for (const Strip& earlier : strips_) cap.time_value += -earlier.time_value(cap.strike);
    if (is_arbitrage[k] || cap.time_value.value <= 0) {
      arbitrages_.push_back(cap.quote);
    } else {
      kept.push_back(cap);
    }
  }
  if (kept.empty()) return;
  caplets_ = std::move(added);
  strips_.push_back(strip_from(calendar.time(leg.dates.back()), own, kept));
}

CapletSurface::Strip CapletSurface::strip_from(double end, const Caplets& own,
                                               const std::vector<Quoted>& kept) {
  const std::vector<SmilePoint> points = own.points_of(kept);
  const std::vector<bool> is_rough = find_arbitrages(points);
  std::vector<SmilePoint> convex;
  for (std::size_t k = 0; k < points.size(); ++k) {
    if (!is_rough[k]) convex.push_back(points[k]);
  }
  Strip strip{end, own, Smile(convex), {}};
  for (std::size_t k = 0; k < points.size(); ++k) {
    const Active smooth = is_rough[k] ? strip.smile.time_value(points[k].moneyness) : Active(0);
    strip.corrections.push_back(
        {kept[k].strike,
         smooth.value > 0 ? bachelier(points[k].moneyness, points[k].deviation) / smooth : Active(1)});
  }
  return strip;
}

std::size_t CapletSurface::strip_of(double end) const {
  return std::ranges::lower_bound(strips_.begin(), strips_.end() - 1, end - strip_slack, {}, &Strip::end) -
         strips_.begin();
}

Active CapletSurface::volatility(std::size_t strip, double strike) const {
  return implied_volatility(strips_[strip].caplets.struck_at(strike), strips_[strip].time_value(strike));
}

}  // namespace gridstride::finance
