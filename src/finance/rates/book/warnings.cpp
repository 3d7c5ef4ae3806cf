#include "finance/rates/book/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "finance/pricing/percent_warning.hpp"
#include "finance/rates/fit/surface_fit.hpp"

namespace gridstride::finance::rates {
namespace {

void warn_of_fixings(const Curve& curve, const std::map<Date, double>& fixings,
                     std::vector<std::string>& warnings) {
  const auto after = fixings.lower_bound(curve.date().value_or(Date{}));
  if (after == fixings.begin()) return;
  const auto& [date, rate] = *std::prev(after);
  const double first_quote = curve.pillars().front().quote.rate;
  if (std::abs(rate - first_quote) < 0.02) return;
  warnings.push_back(
      fmt::format("the fixing of {} is read as {:g}%, but the curve starts at {:g}%; check the units of both",
                  iso(date), 100 * rate, 100 * first_quote));
}

constexpr double three_weeks = 0.055;
/// A cash flow this many years before the first pillar is far before it.
constexpr double far = 0.3;
/// An option may go this many years beyond the volatility quotes.
constexpr double slack = 1;

/// Pillars in the first three weeks say little about later months, so they do not count as the first.
const Curve::Pillar& first_pillar(const Curve& curve) {
  const std::vector<Curve::Pillar>& pillars = curve.pillars();
  return *std::ranges::lower_bound(pillars.begin(), pillars.end() - 1, three_weeks, {}, &Curve::Pillar::time);
}

void warn_of_dynamics(const LiborMarketModel& given, const Model& model, std::vector<std::string>& warnings) {
  warn_if_percent("a forward", std::ranges::max(model.forwards), 0.5, warnings);
  if (!given.volatility.empty())
    warn_if_percent("volatility", std::ranges::max(given.volatility), 3, warnings);
  if (model.factors > 1 && model.correlation_decay == 0)
    warnings.emplace_back(
        "with correlation_decay = 0 the forwards move as one, so only the first factor counts");
  if (model.factors == 1 && model.correlation_decay > 0)
    warnings.emplace_back("correlation_decay has no effect with one factor");
}

}  // namespace

SuspectInput::SuspectInput(const LiborMarketModel& given) : given_(given) {
  if (!given.calibration) return;
  for (const SwaptionQuote& quote : given.calibration->quotes) {
    last_expiry_ = std::max(last_expiry_, quote.expiry);
    last_end_ = std::max(last_end_, quote.expiry + quote.tenor);
  }
  for (const CapQuote& quote : given.calibration->caps) last_cap_ = std::max(last_cap_, quote.maturity);
}

void SuspectInput::check_strikes(const Trade& trade) {
  double largest = trade.strike.value_or(0);
  const auto note = [&](const std::vector<double>& rates) {
    for (const double rate : rates) largest = std::abs(rate) > std::abs(largest) ? rate : largest;
  };
  note(trade.strikes);
  note(trade.floor_strikes);
  for (const Leg& leg : trade.legs) note(leg.rates);
  if (std::abs(largest) < 0.5) return;
  of_trades_.add(
      trade.id, "the strike is a decimal, and is very large",
      fmt::format("it is read as {:g}%; for {:g}% write {:g}", 100 * largest, largest, largest / 100));
}

void SuspectInput::check_reach(const Trade& trade, const Curve& curve, bool is_early, double end) {
  constexpr double week = 0.02;
  if (!is_early && end <= curve.pillars().back().time + week) return;
  const std::string name = given_.curve && &curve != &*given_.curve
                               ? fmt::format("{} curve", Calendar(curve).conventions().name)
                               : "curve";
  if (is_early) {
    of_trades_.add(
        trade.id,
        fmt::format("a cash flow falls far before the {}'s first pillar, {}, where the forward rate "
                    "is held flat; add deposits, futures or shorter swaps",
                    name, first_pillar(curve).label));
  }
  if (end > curve.pillars().back().time + week) {
    of_trades_.add(
        trade.id,
        fmt::format("a cash flow falls past the {}'s last quote, {}, where the forward rate is held flat",
                    name, curve.pillars().back().label));
  }
}

void SuspectInput::check(const Trade& trade, const Position& on_grid) {
  check_strikes(trade);
  if (!given_.curve || on_grid.end == 0) return;
  check_reach(trade, *given_.curve, trade.expiry < first_pillar(*given_.curve).time - (2 * far), on_grid.end);
}

void SuspectInput::check_script(const Trade& trade, const Position& position) {
  if (given_.curve) check_reach(trade, *given_.curve, false, position.end);
  if (given_.calibration)
    check_swaption_reach(trade, position.script.terms->events.back().time, position.end);
}

void SuspectInput::check_swaption_reach(const Trade& trade, double expiry, double end) {
  if (expiry <= last_expiry_ + slack && end <= last_end_ + slack) return;
  of_trades_.add(trade.id,
                 fmt::format("beyond the swaption quotes, which expire by {:g} years and end by {:g}, so the "
                             "volatility is extrapolated",
                             last_expiry_, last_end_));
}

void SuspectInput::check_quoted_reach(const Trade& trade, const Contract& contract) {
  const bool by_caps = is_strip(trade.type) && last_cap_ > 0;
  if (by_caps && contract.end > last_cap_ + slack) {
    of_trades_.add(
        trade.id,
        fmt::format("beyond the cap quotes, which end by {:g} years, so the volatility is extrapolated",
                    last_cap_));
  } else if (!by_caps) {
    check_swaption_reach(trade, contract.options.back().time, contract.end);
  }
}

void SuspectInput::check(const Trade& trade, const Contract& contract) {
  check_strikes(trade);
  if (given_.calibration && !contract.options.empty()) check_quoted_reach(trade, contract);
  if (!given_.curve) return;
  const std::vector<Curve>& projections = given_.curve->projections();
  for (int number = 0; number <= std::ssize(projections); ++number) {
    const Curve& curve = number == 0 ? *given_.curve : projections[number - 1];
    const double first = first_pillar(curve).time;
    bool is_early = false;
    double end = number == 0 ? contract.end : 0;
    const auto note = [&](const CashFlows& flows) {
      for (const CashFlow& flow : flows) {
        if (flow.curve != number) continue;
        is_early = is_early || (flow.time > three_weeks && flow.time < first - far);
        end = std::max(end, flow.until);
      }
    };
    note(contract.certain);
    for (const RateOption& option : contract.options) note(option.flows);
    check_reach(trade, curve, is_early, end);
  }
}

void SuspectInput::append_to(const Model* model, std::vector<std::string>& warnings) const {
  if (model != nullptr) warn_of_dynamics(given_, *model, warnings);
  if (given_.calibration && !fitted_on_its_curve(given_)) {
    warnings.push_back(fmt::format(
        "the model was calibrated on another curve, of {}; its volatilities are used as they are, "
        "and curve risk holds them fixed",
        iso(given_.calibration->date)));
  }
  of_trades_.append_to(warnings);
  if (!given_.curve) return;
  warn_of_fixings(*given_.curve, given_.fixings, warnings);
  for (const Curve& projection : given_.curve->projections())
    warn_of_fixings(projection, projection.options().fixings, warnings);
}

}  // namespace gridstride::finance::rates
