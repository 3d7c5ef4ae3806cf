#include "finance/equity/agenda.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "finance/equity/closed_form.hpp"

namespace gridstride::finance::equity {
namespace {

template <class Real>
Payoff<Real> narrowed(const Payoff<double>& payoff) {
  return {Real(payoff.sign), Real(payoff.strike), Real(payoff.slope), Real(payoff.constant),
          Real(payoff.log_strike)};
}

template <class Real>
class AgendaMaker {
 public:
  AgendaMaker(const EquityModel& model, const Timeline& timeline, Greeks greeks)
      : model_(model),
        market_(market_of(model)),
        lognormal_(std::get_if<BlackScholes>(&model)),
        timeline_(timeline),
        greeks_(greeks) {
    if (greeks == Greeks::all) components_ += lognormal_ != nullptr ? 1 : 5;
    if (greeks != Greeks::none) reserve(2 * components_);  // passing_opening
  }

  Agenda<Real> make(std::span<const Contract> book, bool training) && {
    for (const Contract& contract : book) {
      if (!contract.known)
        agenda_.largest_notional = std::max(agenda_.largest_notional, std::abs(contract.notional));
    }
    agenda_.trades.resize(book.size());
    for (std::size_t t = 0; t < book.size(); ++t) {
      if (book[t].known) continue;
      const bool early = is_early(book[t]);
      if (early) add_choices(book[t], t);
      if (!training && (!early || lognormal_ != nullptr)) add_claim(book[t], t);
    }
    add_updates();
    end_runs();
    for (const auto& [point, items] : points_) add_event(point, items);
    return std::move(agenda_);
  }

 private:
  /// The slot of an opening that is used only on its own date.
  static constexpr int passing_opening = 0;

  struct Group {
    Settlement<Real> settlement;
    std::vector<std::pair<std::size_t, Claim<Real>>> claims;
  };
  struct Items {
    int opening = -1;
    std::vector<Update> updates;
    /// Until the event is added, a last choice's `output` is its trade.
    std::vector<Choice<Real>> choices;
    /// In the book's order, and not in that of their slots, which depends on the Greeks.
    std::vector<Group> groups;
    std::map<std::tuple<int, int, Underlying, Underlying, double>, std::size_t> group_of;
  };
  struct Tracked {
    int slot = -1;
    std::span<const int> dates;
  };

  int reserve(int values) { return std::exchange(agenda_.state_size, agenda_.state_size + values); }

  [[nodiscard]] double weight(const Contract& contract) const {
    return contract.notional == 0 ? 0 : contract.notional / agenda_.largest_notional;
  }

  /// The opening at a point, for use on later dates too if it `lasts`. Without that it may be superseded.
  int open(int point, bool lasts) {
    int& slot = points_[point].opening;
    if (greeks_ == Greeks::none) return slot;
    if (slot <= passing_opening) slot = lasts ? reserve(2 * components_) : passing_opening;
    return lasts ? slot : passing_opening;
  }

  int track(Tracker tracker, std::span<const int> dates) {
    Tracked& tracked = trackers_[{dates.data(), tracker}];
    if (tracked.slot < 0) tracked.slot = reserve(components_ + (tracker == Tracker::sum ? 1 : 0));
    if (dates.size() > tracked.dates.size()) tracked.dates = dates;
    if (tracker == Tracker::sum && dates.size() > agenda_.leading_dates.size()) {
      agenda_.leading_sum = tracked.slot;
      agenda_.leading_dates = dates;
    }
    return tracked.slot;
  }

  void add_choices(const Contract& contract, std::size_t trade) {
    const std::vector<int> points = timeline_.choices(contract);
    const int holding = reserve(holding_size);
    int opening = -1;
    for (std::size_t k = 0; k < points.size(); ++k) {
      if (k == 0 || points[k - 1] == 0) opening = open(points[k], true);
      const double left = std::max(contract.expiry - timeline_.time(points[k]), 0.0);
      const double wait =
          k + 1 < points.size() ? timeline_.time(points[k + 1]) - timeline_.time(points[k]) : 0;
      const auto [base, slope] = expected_variance(model_, left);
      points_[points[k]].choices.push_back(
          {.holding = holding,
           .opening = opening,
           .decision = static_cast<int>(agenda_.decisions.all.size()),
           .fresh = k == 0,
           .output = k + 1 == points.size() ? static_cast<int>(trade) : -1,
           .payoff = narrowed<Real>(contract.payoff),
           .weight = Real(weight(contract)),
           .rule = contract.rules.empty() ? ExerciseRule<Real>{} : contract.rules[k].template as<Real>(),
           .income = Real(wait > 0 ? -std::expm1(-market_.rate * wait) * contract.payoff.constant : 1),
           .income_slope = Real(-std::expm1(-market_.dividend * wait) * contract.payoff.slope),
           .time_left = Real(left),
           .growth_left = Real(market_.carry() * left),
           .discount_left = Real(std::exp(-market_.rate * left)),
           .variance_left = Real(base),
           .variance_slope = Real(slope),
           .volatility = Real(lognormal_ != nullptr ? lognormal_->volatility : 0)});
      agenda_.decisions.all.push_back({.share = 1, .closes_date = true});
    }
    agenda_.decisions.starts.push_back(static_cast<int>(agenda_.decisions.all.size()));
  }

  void add_claim(const Contract& contract, std::size_t trade) {
    std::span<const int> dates = timeline_.dates(contract);
    if (is_early(contract)) dates = dates.last(1);
    const Control control = control_of(model_, contract);
    const Barrier barrier = contract.barrier.value_or(Barrier{});
    // All of it would leave nothing random, and the Greeks would only repeat the closed form.
    const double smoothed_share = lognormal_ != nullptr && dates.size() == 1 ? 0.5 : 1;
    const Settlement<Real> settlement{
        .underlying = contract.underlying,
        .control = control.underlying,
        .sum = contract.underlying != Underlying::spot ? track(Tracker::sum, dates) : -1,
        .log_sum = contract.underlying == Underlying::geometric && greeks_ != Greeks::none
                       ? track(Tracker::log_sum, dates)
                       : -1,
        .extreme =
            contract.barrier ? track(barrier.side > 0 ? Tracker::lowest : Tracker::highest, dates) : -1,
        .opening = open(dates.front(), dates.size() > 1),
        .barrier_side = Real(barrier.side),
        .inverse_dates = Real(1.0 / contract.dates),
        .power = Real(contract.power),
        .smoothed_share = Real(smoothed_share),
        .replaced_share = Real(1 - std::sqrt(1 - smoothed_share)),
        .claims_end = 0,
        .outputs = 0};
    Items& items = points_[dates.back()];
    const auto [found, fresh] = items.group_of.try_emplace(
        {settlement.sum, settlement.extreme, contract.underlying, control.underlying, contract.power},
        items.groups.size());
    if (fresh) items.groups.push_back({settlement, {}});
    items.groups[found->second].claims.push_back(
        {trade,
         {.payoff = narrowed<Real>(contract.payoff),
          .control_sign = Real(control.payoff.sign),
          .control_strike = Real(control.payoff.strike),
          .weight = Real(weight(contract) * std::exp(-market_.rate * contract.expiry)),
          .log_barrier = Real(barrier.log_level),
          .knock_in = Real(barrier.knocks_in)}});
  }

  void add_updates() {
    for (const auto& [key, tracked] : trackers_) {
      if (tracked.slot == agenda_.leading_sum) continue;
      for (const int point : tracked.dates)
        points_[point].updates.push_back({tracked.slot, key.second, point == tracked.dates.front()});
    }
  }

  [[nodiscard]] bool averaged(int point) const {
    return std::ranges::binary_search(agenda_.leading_dates, point);
  }

  /// The steps up to an event must all be alike.
  void end_runs() {
    const int last = points_.empty() ? 0 : points_.rbegin()->first;
    for (int point = 1; point < last; ++point) {
      if (timeline_.lengths()[point - 1] != timeline_.lengths()[point] ||
          averaged(point) != averaged(point + 1))
        points_.try_emplace(point);
    }
  }

  void add_event(int point, const Items& items) {
    agenda_.updates.insert(agenda_.updates.end(), items.updates.begin(), items.updates.end());
    for (Choice<Real> choice : items.choices) {
      if (choice.output >= 0) choice.output = agenda_.trades[choice.output].choices = take_outputs();
      agenda_.choices.push_back(choice);
    }
    for (const Group& group : items.groups) {
      Settlement<Real>& settlement = agenda_.settlements.emplace_back(group.settlement);
      if (settlement.opening == passing_opening) settlement.opening = items.opening;
      settlement.outputs = agenda_.outputs - (2 * static_cast<int>(agenda_.claims.size()));
      for (const auto& [trade, claim] : group.claims) {
        agenda_.trades[trade].claim = take_outputs();
        agenda_.claims.push_back(claim);
      }
      settlement.claims_end = static_cast<int>(agenda_.claims.size());
    }
    const double time = timeline_.time(point);
    agenda_.events.push_back({.steps_end = point,
                              .averaged = averaged(point),
                              .updates_end = static_cast<int>(agenda_.updates.size()),
                              .choices_end = static_cast<int>(agenda_.choices.size()),
                              .settlements_end = static_cast<int>(agenda_.settlements.size()),
                              .opening = items.opening,
                              .time = Real(time),
                              .log_forward = Real(market_.carry() * time),
                              .discount = Real(std::exp(-market_.rate * time))});
    if (items.opening >= 0) agenda_.opening_events = static_cast<int>(agenda_.events.size());
  }

  int take_outputs() { return std::exchange(agenda_.outputs, agenda_.outputs + 2); }

  const EquityModel& model_;
  Market market_;
  const BlackScholes* lognormal_;
  const Timeline& timeline_;
  Greeks greeks_;
  int components_ = by_parameter;
  std::map<int, Items> points_;
  /// By where the schedule's points start.
  std::map<std::pair<const int*, Tracker>, Tracked> trackers_;
  Agenda<Real> agenda_;
};

}  // namespace

template <class Real>
Agenda<Real> make_agenda(const EquityModel& model, const Timeline& timeline, std::span<const Contract> book,
                         Greeks greeks, bool training) {
  return AgendaMaker<Real>(model, timeline, greeks).make(book, training);
}

template Agenda<float> make_agenda(const EquityModel&, const Timeline&, std::span<const Contract>, Greeks,
                                   bool);
template Agenda<double> make_agenda(const EquityModel&, const Timeline&, std::span<const Contract>, Greeks,
                                    bool);

}  // namespace gridstride::finance::equity
