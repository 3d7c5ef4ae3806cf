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

Active CapletSurface::Strip::time_value(const Active& strike) const {
  return (caplets.annuity * smile.time_value(strike - caplets.forward)) - caplets.dispersion(strike);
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

  std::vector<std::pair<SmilePoint, std::size_t>> found;
  for (const std::size_t k : quotes) {
    const CapQuote& quote = fit.caps[k];
    const Active strike = quote.strike ? Active(*quote.strike) : whole.forward;
    Active value =
        time_value(whole.struck_at(strike), market.input(market.layout().caps + k, quote.volatility));
    for (const Strip& earlier : strips_) value += -earlier.time_value(strike);
    const Active moneyness = strike - own.forward;
    if (value.value > 0) {
      found.push_back(
          {{moneyness, implied_deviation(moneyness, (value + own.dispersion(strike)) / own.annuity)}, k});
    } else if (!empty()) {
      arbitrages_.push_back(k);  // it is worth no more than a shorter cap
    }
  }
  std::ranges::sort(found, {}, [](const auto& each) { return each.first.moneyness.value; });
  std::vector<SmilePoint> points(found.size());
  std::ranges::transform(found, points.begin(), [](const auto& each) { return each.first; });
  const std::vector<bool> dropped = find_arbitrages(points);
  points.clear();
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (dropped[k]) {
      arbitrages_.push_back(found[k].second);
    } else {
      points.push_back(found[k].first);
    }
  }
  if (points.empty()) return;
  caplets_ = std::move(added);
  strips_.push_back({calendar.time(leg.dates.back()), own, Smile(points)});
}

std::size_t CapletSurface::strip_of(double end) const {
  return std::ranges::lower_bound(strips_.begin(), strips_.end() - 1, end - strip_slack, {}, &Strip::end) -
         strips_.begin();
}

Active CapletSurface::volatility(std::size_t strip, double strike) const {
  return implied_volatility(strips_[strip].caplets.struck_at(strike), strips_[strip].time_value(strike));
}

}  // namespace gridstride::finance
