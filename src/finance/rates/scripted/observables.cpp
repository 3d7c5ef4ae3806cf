#include "finance/rates/scripted/observables.hpp"

#include "core/require.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::rates {
namespace {

using script::Observable;

constexpr double hair = 1e-9;

/// The model must be dated.
Projection projection_for(const LiborMarketModel& given, int curve) {
  const Curve& discounting = *given.curve;  // NOLINT(bugprone-unchecked-optional-access): it is dated
  Projection projection = Projection::of(discounting, Calendar(*all_curves(discounting).at(curve)).index());
  if (curve == 0) projection.fixings = &given.fixings;
  return projection;
}

SwapLegs simple_rate(const LiborMarketModel& given, const Observable& observable) {
  const auto [kind, time, curve, start, end] = observable;
  double accrual = end - start;
  if (is_dated(given)) {
    const Projection projection = projection_for(given, curve);
    if (start < 0) {
      const Date today = projection.calendar.today();
      SwapLegs legs{.floating = {}, .annuity = {{1, std::max(end, 0.0)}}};
      const IndexConventions& conventions = projection.calendar.conventions();
      projection.add_rate(legs.floating, 1, script::date_after(today, start), script::date_after(today, end),
                          conventions.is_overnight() ? 0 : conventions.spot_lag, std::max(end, 0.0));
      return legs;
    }
    if (projection.calendar.conventions().day_count == DayCount::act_360) accrual *= 365.0 / 360;
  }
  require(start >= 0, "the rate starts before today, and only a curve with an index has fixings");
  return {{{1, start, end, end, curve}, {-1, end}}, {{accrual, end}}};
}

/// On a grid without dates, a swap pays as often as the model's periods end.
SwapLegs swap_on_grid(const Model& model, double start, double end) {
  SwapLegs legs{{{1, start}, {-1, end}}, {}};
  auto period = std::ranges::upper_bound(model.times, start + hair) - model.times.begin() - 1;
  for (double from = start; from < end - hair; ++period) {
    const double to =
        std::min(from + model.accruals[std::min<std::ptrdiff_t>(period, model.periods - 1)], end);
    legs.annuity.push_back({to - from, to});
    from = to;
  }
  return legs;
}

double last_time(const SwapLegs& legs) {
  double last = 0;
  for (const CashFlows* flows : {&legs.floating, &legs.annuity}) {
    for (const CashFlow& flow : *flows) last = std::max(last, flow.time);
  }
  return last;
}

/// A past rate is known if it was fixed for its whole term, or if its period is over.
std::optional<double> past_rate(const LiborMarketModel& given, const Observable& observable) {
  if (observable.kind != Observable::Kind::rate || !is_dated(given)) return std::nullopt;
  const Projection projection = projection_for(given, observable.asset);
  const Calendar& calendar = projection.calendar;
  const bool is_overnight = calendar.conventions().is_overnight();
  if (is_overnight && observable.end > observable.time + hair &&
      observable.end - observable.start > 5.0 / 365)
    return std::nullopt;
  if (is_overnight && observable.end <= observable.time + hair) {
    const SwapLegs legs = simple_rate(given, observable);
    return legs.par_rate(*given.curve);  // NOLINT(bugprone-unchecked-optional-access): it is dated
  }
  const auto fixing =
      projection.fixings->find(calendar.fixing_day(script::date_after(calendar.today(), observable.time)));
  return fixing == projection.fixings->end() ? std::nullopt : std::optional(fixing->second);
}

}  // namespace

SwapLegs as_ratio(const LiborMarketModel& given, const Model& model, const Observable& observable) {
  const auto [kind, time, curve, start, end] = observable;
  if (kind == Observable::Kind::bond) return {{{1, end}}, {{1, time}}};
  if (kind == Observable::Kind::rate) return simple_rate(given, observable);
  if (!model.dated) return swap_on_grid(model, time, end);
  const Projection projection = projection_for(given, curve);
  const double months = std::round(12 * (end - time));
  require(months >= 1 && std::abs((12 * (end - time)) - months) < 1e-6,
          "a swap's tenor is {:g} years; it must be a whole number of months", end - time);
  return projection.quoted_swap(script::date_after(projection.calendar.today(), time), months / 12);
}

Position script_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                         std::string place) {
  require(trade.script != nullptr, "its type is script, but it has no script");
  require(std::abs(trade.notional) <= 1e30, "notional is {}; its size must be at most 1e30", trade.notional);
  require(!trade.index || model.dated, "index needs a curve of overnight swaps");
  const int curve = trade.index && given.curve ? curve_number(*given.curve, *trade.index) : 0;
  const auto on_curve = [&](Observable observable) {
    observable.asset = observable.kind == Observable::Kind::bond ? 0 : curve;
    return observable;
  };
  const auto check_reach = [&](double time) {
    require(time <= model.max_horizon() + hair,
            "it needs rates up to {:.3f} years, and the model's last period ends at {:g}; {}", time,
            model.max_horizon(),
            model.open_ended ? "a model has at most 400, so raise accrual" : "raise periods");
  };
  double horizon = 0;
  const script::Setting setting{
      .today = given.curve ? given.curve->date() : std::nullopt,
      .past = [&](const Observable& observable) { return past_rate(given, on_curve(observable)); },
      .check =
          [&](const Observable& observable) {
            check_reach(observable.end);
            horizon = std::max(horizon, last_time(as_ratio(given, model, on_curve(observable))));
            check_reach(horizon);
          }};
  script::Payoff payoff = unroll(*trade.script, setting);
  std::ranges::transform(payoff.observables, payoff.observables.begin(), on_curve);
  for (const script::Action& action : payoff.actions)
    located(fmt::format("{}:{}", payoff.file, action.line), [&] { check_reach(action.time); });
  const auto terms = std::make_shared<script::Terms>(std::move(payoff), std::move(place));
  terms->horizon = std::min(std::max(terms->horizon, horizon), model.max_horizon());
  return {.notional = trade.notional, .end = terms->horizon, .script = {terms, trade.notional}};
}

}  // namespace gridstride::finance::rates
