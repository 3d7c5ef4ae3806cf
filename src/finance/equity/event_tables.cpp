#include "finance/equity/event_tables.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "finance/equity/closed_form.hpp"
#include "finance/equity/heavy_tails.hpp"

namespace gridstride::finance::equity {
namespace {

template <class Real>
Payoff<Real> narrowed(const Payoff<double>& payoff) {
  return {Real(payoff.sign), Real(payoff.strike), Real(payoff.slope), Real(payoff.constant),
          Real(payoff.log_strike)};
}

template <class Real>
class EventTableBuilder {
 public:
  EventTableBuilder(const EquityModel& model, const Timeline& timeline, Greeks greeks, Numeraire numeraire)
      : model_(model),
        market_(market_in(model, numeraire)),
        lognormal_(std::get_if<BlackScholes>(&model)),
        timeline_(timeline),
        greeks_(greeks),
        numeraire_(numeraire) {
    if (greeks == Greeks::all) components_ += lognormal_ != nullptr ? 1 : 5;
    if (greeks != Greeks::none) reserve(2 * components_);  // for the slot shared_noise_slot
  }

  EventTables<Real> make(std::span<const Contract> book) && {
    for (const Contract& contract : book) {
      if (is_simulated(contract))
        tables_.largest_notional = std::max(tables_.largest_notional, std::abs(contract.notional));
    }
    tables_.trades.resize(book.size(), -1);
    for (std::size_t t = 0; t < book.size(); ++t) {
      if (is_simulated(book[t]) && book[t].numeraire == numeraire_)
        add_payoff(numeraire_ == Numeraire::share ? on_reciprocal(book[t]) : book[t], t);
    }
    add_updates();
    end_runs();
    for (const auto& [point, items] : points_) add_event(point, items);
    return std::move(tables_);
  }

 private:
  /// The shared slot for first-period noise that is read only on the date on which it is saved.
  static constexpr int shared_noise_slot = 0;

  struct Group {
    Settlement<Real> settlement;
    std::vector<std::pair<std::size_t, ExpiryPayoff<Real>>> payoffs;
  };
  struct Items {
    int first_period_noise = -1;
    std::vector<Update> updates;
    /// The groups keep the book's order, because the order of their slots depends on which Greeks are wanted.
    std::vector<Group> groups;
    std::map<std::tuple<int, int, Underlying, Underlying, double>, std::size_t> group_of;
  };
  struct Tracked {
    int slot = -1;
    std::span<const int> dates;
  };

  int reserve(int values) { return std::exchange(tables_.state_size, tables_.state_size + values); }

  [[nodiscard]] double weight(const Contract& contract) const {
    return contract.notional == 0 ? 0 : contract.notional / tables_.largest_notional;
  }

  /// Returns the slot for the noise up to `point`, which stays valid on later dates if it `lasts`. Otherwise
  /// the result is the shared slot, which add_event() replaces if another trade needs a lasting one there.
  int noise_slot(int point, bool lasts) {
    int& slot = points_[point].first_period_noise;
    if (greeks_ == Greeks::none) return slot;
    if (slot <= shared_noise_slot) slot = lasts ? reserve(2 * components_) : shared_noise_slot;
    return lasts ? slot : shared_noise_slot;
  }

  int track(Tracker tracker, std::span<const int> dates) {
    Tracked& tracked = trackers_[{dates.data(), tracker}];
    if (tracked.slot < 0) tracked.slot = reserve(components_ + (tracker == Tracker::sum ? 1 : 0));
    if (dates.size() > tracked.dates.size()) tracked.dates = dates;
    if (tracker == Tracker::sum && dates.size() > tables_.leading_dates.size()) {
      tables_.leading_sum = tracked.slot;
      tables_.leading_dates = dates;
    }
    return tracked.slot;
  }

  void add_payoff(const Contract& contract, std::size_t trade) {
    const std::span<const int> dates = timeline_.dates(contract);
    const Control control = control_of(model_, contract);
    const Barrier barrier = contract.barrier.value_or(Barrier{});
    // With one date, integrating out all the variance would make the Greeks merely repeat the closed form.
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
        .first_period_noise = noise_slot(dates.front(), dates.size() > 1),
        .barrier_side = Real(barrier.side),
        .inverse_dates = Real(1.0 / contract.dates),
        .power = Real(contract.power),
        .smoothed_share = Real(smoothed_share),
        .replaced_share = Real(1 - std::sqrt(1 - smoothed_share)),
        .payoffs_end = 0};
    Items& items = points_[dates.back()];
    const auto [found, fresh] = items.group_of.try_emplace(
        {settlement.sum, settlement.extreme, contract.underlying, control.underlying, contract.power},
        items.groups.size());
    if (fresh) items.groups.push_back({settlement, {}});
    items.groups[found->second].payoffs.push_back(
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
      if (tracked.slot == tables_.leading_sum) continue;
      for (const int point : tracked.dates)
        points_[point].updates.push_back({tracked.slot, key.second, point == tracked.dates.front()});
    }
  }

  [[nodiscard]] bool averaged(int point) const {
    return std::ranges::binary_search(tables_.leading_dates, point);
  }

  /// Adds events so that the steps of each event have one length, and all or none of them are averaged.
  void end_runs() {
    const int last = points_.empty() ? 0 : points_.rbegin()->first;
    for (int point = 1; point < last; ++point) {
      if (timeline_.lengths()[point - 1] != timeline_.lengths()[point] ||
          averaged(point) != averaged(point + 1))
        points_.try_emplace(point);
    }
  }

  void add_event(int point, const Items& items) {
    tables_.updates.insert(tables_.updates.end(), items.updates.begin(), items.updates.end());
    for (const Group& group : items.groups) {
      Settlement<Real>& settlement = tables_.settlements.emplace_back(group.settlement);
      if (settlement.first_period_noise == shared_noise_slot)
        settlement.first_period_noise = items.first_period_noise;
      for (const auto& [trade, expiry_payoff] : group.payoffs) {
        tables_.trades[trade] = std::exchange(tables_.outputs, tables_.outputs + 2);
        tables_.payoffs.push_back(expiry_payoff);
      }
      settlement.payoffs_end = static_cast<int>(tables_.payoffs.size());
    }
    const double time = timeline_.time(point);
    tables_.events.push_back({.steps_end = point,
                              .averaged = averaged(point),
                              .updates_end = static_cast<int>(tables_.updates.size()),
                              .settlements_end = static_cast<int>(tables_.settlements.size()),
                              .first_period_noise = items.first_period_noise,
                              .time = Real(time),
                              .log_forward = Real(market_.carry() * time),
                              .discount = Real(std::exp(-market_.rate * time))});
    if (items.first_period_noise >= 0) tables_.first_period_events = static_cast<int>(tables_.events.size());
  }

  const EquityModel& model_;
  SpotAndCarry market_;
  const BlackScholes* lognormal_;
  const Timeline& timeline_;
  Greeks greeks_;
  Numeraire numeraire_;
  int components_ = by_parameter;
  std::map<int, Items> points_;
  /// The running statistics, keyed by the address of their schedule's points and by their kind.
  std::map<std::pair<const int*, Tracker>, Tracked> trackers_;
  EventTables<Real> tables_;
};

}  // namespace

template <class Real>
EventTables<Real> make_event_tables(const EquityModel& model, const Timeline& timeline,
                                    std::span<const Contract> book, Greeks greeks, Numeraire numeraire) {
  return EventTableBuilder<Real>(model, timeline, greeks, numeraire).make(book);
}

template EventTables<float> make_event_tables(const EquityModel&, const Timeline&, std::span<const Contract>,
                                              Greeks, Numeraire);
template EventTables<double> make_event_tables(const EquityModel&, const Timeline&, std::span<const Contract>,
                                               Greeks, Numeraire);

}  // namespace gridstride::finance::equity
