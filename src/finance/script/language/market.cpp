#include "finance/script/language/market.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "finance/market/schedule.hpp"
#include "finance/script/language/literals.hpp"
#include "finance/script/language/tokens.hpp"

namespace gridstride::finance::script::language {
namespace {

constexpr double same_time = 1e-9;
constexpr double half_a_day = 0.5 / 365;
constexpr double farthest_time = 1000;

bool equal_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::string asset_list(std::span<const std::string> assets) {
  std::string list;
  for (const std::string& asset : assets) list += (list.empty() ? "" : ", ") + excerpt(asset);
  return list;
}

std::string_view call_name(Action::Kind kind) {
  if (kind == Action::Kind::pay) return "pay";
  return kind == Action::Kind::exercise ? "exercise" : "cancel";
}

}  // namespace

Market::Market(const Script& script, const Setting& setting, Builder& builder, Progress& progress)
    : setting_(setting), builder_(builder), progress_(progress) {
  for (const ScriptFixing& fixing : script.fixings) {
    const auto* date = std::get_if<Date>(&fixing.when);
    const double time = date != nullptr ? time_of(*date) : std::get<double>(fixing.when);
    require(std::abs(time) <= farthest_time, "a fixing's time of {} is not within {} years of today", time,
            farthest_time);
    if (!std::isfinite(fixing.value)) refuse("the fixing at {} is not a finite number", label(time));
    for (auto [other, end] = fixings_.equal_range(time); other != end; ++other) {
      progress_.spend();
      if (other->second.given->name == fixing.name) refuse("the fixing at {} is given twice", label(time));
    }
    fixings_.emplace(time, Fixing{&fixing});
  }
}

double Market::time_of(Date date) const {
  require(date.ok(), "a date is not in the calendar");
  if (!setting_.today) {
    refuse("the date {} cannot be used, for the market has no date of its own; give it one, or use years",
           iso(date));
  }
  return static_cast<double>((std::chrono::sys_days(date) - std::chrono::sys_days(*setting_.today)).count()) /
         365;
}

/// Returns the first time seen that differs from this one only by rounding.
double Market::snapped(double time) {
  require(std::abs(time) <= farthest_time, "the time {} is not within {} years of today", time,
          farthest_time);
  const auto near = times_.lower_bound(time - same_time);
  return near != times_.end() && *near <= time + same_time ? *near : *times_.insert(near, time);
}

std::string Market::label(double time) const {
  if (!setting_.today) return fmt::format("time {:.9g}", time);
  const Date date = std::chrono::sys_days(*setting_.today) + std::chrono::days(std::lround(time * 365));
  return fmt::format("{} (time {:.9g})", iso(date), time);
}

int Market::asset_named(std::string_view name) const {
  const auto& assets = setting_.assets;
  auto found = std::ranges::find(assets, name);
  if (found == assets.end()) {
    const auto alike = [&](const std::string& asset) { return equal_but_for_case(asset, name); };
    if (assets.size() == 1 && assets[0].empty()) {
      refuse("there is no asset {}; the market's only asset has no name, so write spot(t)", excerpt(name));
    }
    if (std::ranges::count_if(assets, alike) != 1) {
      refuse("there is no asset {}; the assets are {}", excerpt(name), asset_list(assets));
    }
    found = std::ranges::find_if(assets, alike);
  }
  return static_cast<int>(found - assets.begin());
}

Value Market::spot(std::optional<std::string_view> asset, double time) {
  require(!setting_.assets.empty(), "spot() needs a model with an asset, and this one has only rates");
  if (!asset && setting_.assets.size() > 1) {
    refuse("spot() needs a name, as in spot(name, t); the assets are {}", asset_list(setting_.assets));
  }
  return observe({Observable::Kind::spot, snapped(time), asset ? asset_named(*asset) : 0});
}

Value Market::bond(double time, double maturity) {
  time = snapped(time);
  maturity = snapped(maturity);
  require(maturity >= time, "bond(t, T) needs T >= t, but t is {:.9g} and T is {:.9g}", time, maturity);
  return observe({Observable::Kind::bond, time, 0, time, maturity});
}

Value Market::rate(double time, double start, double end) {
  time = snapped(time);
  start = snapped(start);
  end = snapped(end);
  require(end > start && end >= time,
          "rate(t, start, end) needs end > start and end >= t, but they are {:.9g}, {:.9g} and {:.9g}", time,
          start, end);
  return observe({Observable::Kind::rate, time, 0, start, end});
}

Value Market::swap_rate(double time, double tenor) {
  time = snapped(time);
  const double end = snapped(time + tenor);
  require(end > time, "swap_rate(t, tenor) needs a positive tenor, not {}", tenor);
  return observe({Observable::Kind::swap_rate, time, 0, time, end});
}

/// Returns the name that a fixing of an observable goes by.
std::string Market::name_of(const Observable& observable) const {
  if (observable.kind == Observable::Kind::spot) {
    return setting_.assets[observable.asset].empty() ? "spot" : setting_.assets[observable.asset];
  }
  if (observable.kind != Observable::Kind::swap_rate)
    return observable.kind == Observable::Kind::bond ? "bond" : "rate";
  const long months = std::lround(12 * (observable.end - observable.start));
  return months % 12 == 0 ? fmt::format("{}Y", months / 12) : fmt::format("{}M", months);
}

/// Finds the fixing of the same day whose name fits best, and of those the nearest in time.
Market::Fixing* Market::fixing_of(const Observable& observable) {
  const std::string wanted = name_of(observable);
  const auto misfit = [&](const std::string& name) -> std::optional<int> {
    if (name == wanted) return 0;
    if (name.empty()) return 2;
    if (observable.kind == Observable::Kind::swap_rate) {
      return tenor_literal(name) == tenor_literal(wanted) ? std::optional(1) : std::nullopt;
    }
    const bool is_another_asset = std::ranges::find(setting_.assets, name) != setting_.assets.end();
    return equal_but_for_case(name, wanted) && !is_another_asset ? std::optional(1) : std::nullopt;
  };
  Fixing* best = nullptr;
  std::pair<int, double> least;
  const auto end = fixings_.upper_bound(observable.time + half_a_day + same_time);
  for (auto entry = fixings_.lower_bound(observable.time - half_a_day - same_time); entry != end; ++entry) {
    progress_.spend();
    const auto rank = misfit(entry->second.given->name);
    if (!rank) continue;
    const std::pair distance(*rank, std::abs(entry->first - observable.time));
    if (best == nullptr || distance < least) {
      best = &entry->second;
      least = distance;
    }
  }
  return best;
}

double Market::past(const Observable& observable) {
  if (Fixing* fixing = fixing_of(observable)) {
    const Observable first = fixing->use.value_or(observable);
    if (first.kind != observable.kind || first.asset != observable.asset ||
        std::abs(first.end - observable.end) > 2 * half_a_day ||
        std::abs(first.start - observable.start) > 2 * half_a_day) {
      refuse("the script observes two things at {}, and one fixing cannot stand for both; name each",
             label(observable.time));
    }
    fixing->use = first;
    return fixing->given->value;
  }
  const auto value = setting_.past ? setting_.past(observable) : std::nullopt;
  if (!value || !std::isfinite(*value)) {
    refuse("the fixing of {} at {} is missing; add it to the trade's fixings", excerpt(name_of(observable)),
           label(observable.time));
  }
  return *value;
}

Value Market::observe(const Observable& observable) {
  if (const auto seen = observed_.find(observable); seen != observed_.end()) return seen->second;
  // A new observable costs as much time and memory as many steps do.
  progress_.spend(20);
  const Fixing* today = observable.time == 0 ? fixing_of(observable) : nullptr;
  if (observable.time < 0 || today != nullptr) return observed_[observable] = Value::of(past(observable));
  if (setting_.check) setting_.check(observable);
  observables_.push_back(observable);
  return observed_[observable] = builder_.observe(static_cast<int>(observables_.size()) - 1, observable.time);
}

void Market::check_known(Value value, double time, std::string_view what, std::string_view call) const {
  if (value.varies() && builder_[value].time > time) {
    refuse("{}() at {} looks ahead: {} is not known until {}", call, label(time), what,
           label(builder_[value].time));
  }
}

void Market::act(Action::Kind kind, Value amount, double time, std::span<const Value> regressors) {
  const std::string_view call = call_name(kind);
  const Value guard = builder_.guard;
  time = snapped(time);
  require(time <= setting_.horizon, "{}() at time {:.9g} is beyond the limit of {:.9g} years", call, time,
          setting_.horizon);
  require(guard != always || std::isfinite(amount.number), "{}() needs a finite amount, not {}", call,
          amount.number);
  check_known(amount, time, "its amount", call);
  check_known(guard, time, "the condition under which it is called", call);
  for (const Value regressor : regressors) check_known(regressor, time, "a value in regress_on", call);
  if (time < 0 || guard == never) return;
  require(actions_.size() < max_actions, "the script makes more than the limit of {} payments and exercises",
          max_actions);
  Action action{kind, time, builder_.position(amount), guard.index, {}, progress_.line};
  for (const Value regressor : regressors) {
    if (regressor.varies()) action.regressors.push_back(regressor.index);
  }
  actions_.push_back(std::move(action));
}

void Market::finish(Payoff& payoff) {
  std::ranges::stable_sort(actions_, {}, [](const Action& action) {
    return std::pair(action.time, action.kind != Action::Kind::pay);
  });
  payoff.actions = std::move(actions_);
  payoff.observables = std::move(observables_);
  const auto is_unused = [](const auto& entry) { return !entry.second.use; };
  const auto first = std::ranges::find_if(fixings_, is_unused);
  if (first == fixings_.end()) return;
  const auto others = std::ranges::count_if(fixings_, is_unused) - 1;
  const std::string& name = first->second.given->name;
  payoff.warnings.push_back(fmt::format("{}: the script never uses the fixing{} at {}{}", payoff.file,
                                        name.empty() ? "" : " of " + excerpt(name), label(first->first),
                                        others == 0 ? "" : fmt::format(", nor {} more", others)));
}

}  // namespace gridstride::finance::script::language
