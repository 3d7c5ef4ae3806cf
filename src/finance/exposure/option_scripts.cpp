#include "finance/exposure/option_scripts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "finance/exposure/schedule.hpp"

namespace gridstride::finance::exposure {
namespace {

using assets::Product;

// In these texts, {0} combines a list of weighted prices into the underlying's level.
constexpr std::string_view opening_text = R"(
legs = range(len(names))
if performance:
    weights = [weights[k] / spot(names[k], start) for k in legs]
if start > 0:
    unit = {0}([weights[k] * spot(names[k], start) for k in legs])
    strike, barrier = strike * unit, barrier * unit
levels = [{0}([weights[k] * spot(names[k], t) for k in legs]) for t in dates]
last = {0}([weights[k] * spot(names[k], expiry) for k in legs])
)";

constexpr std::string_view asian_text = R"(
if geometric:
    average = gross * exp(past + share * sum([log(level / gross) for level in levels]))
else:
    average = past + share * sum(levels)
pay(max(sign * (average - strike), 0), expiry)
)";

// A continuous barrier is watched on dates, and moved toward the level by 0.5826 of a step's standard
// deviation (Broadie, Glasserman and Kou, 1997). That is 0.7302 of a step's mean size, which the path's
// recent steps estimate in any model. `speed` is that size over the root of the step's length.
constexpr std::string_view barrier_text = R"(
alive = True
before = unit if start > 0 else today
speed = first_speed * abs(before) if start > 0 else first_speed * gross
for t, level, root in zip(dates, levels, roots):
    margin = side * (level - barrier)
    if continuous:
        margin = margin - 0.7302 * root * speed
        speed = 0.9 * speed + 0.1 / root * abs(level - before)
        before = level
    survives = alive and margin > 0
    if not knocks_in and rebate != 0 and alive and not survives:
        pay(rebate, t)
    alive = survives
if knocks_in:
    pay(rebate if alive else max(sign * (last - strike), 0), expiry)
elif alive:
    pay(max(sign * (last - strike), 0), expiry)
)";

constexpr std::string_view exercise_text = R"(
for t, level in zip(dates, levels):
    if t < expiry - 1e-9:
        exercise(sign * (level - strike), t)
pay(max(sign * (last - strike), 0), expiry)
)";

std::string_view text_of(const assets::Contract& contract) {
  if (contract.expiry == 0) return "pay(0, 0)";
  if (contract.product == Product::european) return "pay(max(sign * (last - strike), 0), expiry)";
  if (contract.product == Product::digital) return "pay(1 if sign * (last - strike) > 0 else 0, expiry)";
  if (contract.product == Product::asian) return asian_text;
  return contract.product == Product::early_exercise ? exercise_text : barrier_text;
}

/// Returns equally spaced dates over the contract's life, which stand for all times.
std::vector<double> frequent_dates(const assets::Contract& contract, double a_year, double fewest,
                                   double most) {
  const auto count = static_cast<int>(std::clamp(a_year * (contract.expiry - contract.start), fewest, most));
  std::vector<double> dates;
  for (int k = 1; k <= count; ++k)
    dates.push_back(std::lerp(contract.start, contract.expiry, 1.0 * k / count));
  return dates;
}

/// The shift of a barrier is right only for a path that starts several steps away from it. So near a barrier
/// the first steps are short, and they grow with the time that has passed.
std::vector<double> barrier_dates(const assets::Contract& contract) {
  constexpr double steps_away = 4;
  constexpr double growth = 0.1;
  constexpr double shortest = 1e-7;
  std::vector<double> even = frequent_dates(contract, 250, 128, 512);
  const double distance =
      contract.start > 0 ? 1 - contract.barrier : (contract.level - contract.barrier) / contract.gross;
  const double first_step = std::max(std::pow(distance / steps_away / contract.volatility, 2), shortest);
  const double even_step = even[0] - contract.start;
  if (!(first_step < even_step)) return even;
  // From this date on, even steps are short enough.
  const auto kept = even.begin() + static_cast<int>(1 / growth) - 1;
  std::vector<double> dates(kept, even.end());
  for (double passed = *kept - contract.start;
       (passed -= std::max(growth * passed, first_step)) > first_step / 2;)
    dates.push_back(contract.start + passed);
  keep_distinct(dates);
  return dates;
}

std::vector<double> script_dates(const EquityMarket& market, const assets::Contract& contract) {
  if (contract.product == Product::continuous_barrier) return barrier_dates(contract);
  std::vector<double> dates = contract.dates;
  if (contract.product != Product::early_exercise) return dates;
  if (dates.empty()) {
    dates = frequent_dates(contract, 48, 96, 192);
    for (const CashDividend& dividend : market.assets[contract.legs[0].asset].dividends) {
      if (dividend.time <= contract.expiry) dates.push_back(dividend.time - assets::dividend_gap);
    }
    keep_distinct(dates);
  }
  // Whoever still has the option today has not exercised it.
  std::erase_if(dates, [](double time) { return time < instant; });
  return dates;
}

template <class List, class Of>
ScriptTerm list_term(const List& list, const Of& of) {
  std::vector<ScriptTerm> terms;
  terms.reserve(list.size());
  for (const auto& each : list) terms.emplace_back().value = of(each);
  return {std::move(terms)};
}

}  // namespace

Option as_script(const EquityMarket& market, const assets::Contract& contract) {
  const std::vector<double> dates = script_dates(market, contract);
  const std::array<std::string_view, 3> combiners{"sum", "max", "min"};
  Script script{.file = "its payoff"};
  if (contract.expiry > 0)
    script.text = fmt::format(opening_text, combiners.at(static_cast<int>(contract.combine)));
  script.text += text_of(contract);
  // The mean size of a normal step is this share of its standard deviation.
  constexpr double mean_size = 0.7979;
  std::vector<double> roots;
  roots.reserve(dates.size());
  for (double before = contract.start; const double date : dates)
    roots.push_back(std::sqrt(std::max(date - std::exchange(before, date), 0.0)));
  script.terms = {
      {"names", list_term(contract.legs, [&](const auto& leg) { return market.assets[leg.asset].name; })},
      {"weights", list_term(contract.legs, [](const auto& leg) { return leg.weight; })},
      {"dates", list_term(dates, std::identity{})},
      {"roots", list_term(roots, std::identity{})},
      {"performance", {contract.performance}},
      {"geometric", {contract.geometric}},
      {"knocks_in", {contract.knocks_in}},
      {"continuous", {contract.product == Product::continuous_barrier}},
      {"start", {contract.start}},
      {"expiry", {contract.expiry}},
      {"sign", {contract.sign}},
      {"strike", {contract.strike}},
      {"past", {contract.past}},
      {"share", {contract.share}},
      {"barrier", {contract.barrier}},
      {"side", {contract.side}},
      {"rebate", {contract.rebate}},
      {"today", {contract.level}},
      {"gross", {contract.gross}},
      {"first_speed", {mean_size * contract.volatility}}};
  // A simulated American is priced as two Bermudans, whose notionals add up to its own.
  const double notional =
      contract.notional + (contract.correction.empty() ? 0 : contract.correction[0].notional);
  return {.type = OptionType::script,
          .notional = notional,
          .script = std::make_shared<const Script>(std::move(script))};
}

}  // namespace gridstride::finance::exposure
