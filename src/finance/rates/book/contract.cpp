#include "finance/rates/book/contract.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace gridstride::finance::rates {
namespace {

/// A trade with its legs laid out and its strike set.
class DatedTrade {
 public:
  DatedTrade(const DatedMarket& market, const Trade& trade, std::optional<double> strike,
             GroupedWarnings& warnings)
      : market_(market), calendar_(market.calendar()), trade_(trade), dated_(calendar_, trade, warnings) {
    for (const Leg& leg : dated_.legs) last_payment_ = std::max(last_payment_, leg.payments.back());
    keep_live_exercises(warnings);
    if (over_) return;
    const auto fixed = std::ranges::find_if(dated_.legs, [](const Leg& leg) { return !leg.index; });
    rate_leg_ = fixed == dated_.legs.end() ? nullptr : &*fixed;
    require(rate_leg_ != nullptr || (dated_.exercise_dates.empty() && trade.type != TradeType::fra),
            "it needs a fixed leg");
    const Leg& last = dated_.legs.back();
    require(trade.type != TradeType::fra ||
                (dated_.legs.size() == 2 && last.index && !conventions_of(*last.index).is_overnight() &&
                 last.payments.size() == 1),
            "an FRA is for one period of Euribor; on an overnight index, enter it as a swap");
    if (trade.type == TradeType::fra) {
      const int months = conventions_of(last.index.value_or(Index{})).months;
      if (std::abs((12 * (calendar_.time(last.dates[1]) - calendar_.time(last.dates[0]))) - months) > 0.5)
        warnings.add(trade.id, "the FRA's period is not as long as its Euribor, whose fixing it still takes");
    }
    if (is_strip(trade.type)) {
      rate_leg_ = dated_.legs.data();
      strikes_ = trade.strike ? std::vector{*trade.strike} : trade.strikes;
    }
    if (rate_leg_ == nullptr) return;
    find_par_rate();
    std::vector<double>& rates = is_strip(trade.type) ? strikes_ : rate_leg_->rates;
    if (!rates.empty()) return;
    if (!figures_.par_rate) refuse("it has no fixed payments to come, so it cannot be struck at the money");
    rates = {strike_.emplace(strike.value_or(*figures_.par_rate + trade.strike_offset))};
  }

  [[nodiscard]] Contract contract() const {
    Contract contract{.notional = dated_.notional, .strike = strike_, .figures = figures_};
    for (const Premium& premium : trade_.premiums) {
      if (const double time = calendar_.time(checked(premium.date)); time > 0)
        contract.premiums.push_back({premium_sign() * premium.amount, time});
    }
    if (over_) return contract;
    contract.end = calendar_.time(last_payment_);
    if (is_strip(trade_.type)) {
      each_caplet(
          [&](std::size_t /*period*/, RateOption option) { contract.options.push_back(std::move(option)); });
    } else if (trade_.type == TradeType::fra) {
      contract.certain = fra();
    } else if (!is_option_on_swap(trade_.type)) {
      contract.certain =
          flows_from({}, [&](const Leg& leg) { return rate_leg_ == nullptr || &leg == rate_leg_; });
      contract.certain.insert(contract.certain.end(), other_legs_.begin(), other_legs_.end());
    }
    // To cancel a swap is to enter its opposite.
    const bool reversed = trade_.type == TradeType::cancellable && !trade_.counterparty_cancels;
    for (const Date date : dated_.exercise_dates) {
      contract.options.push_back(option_on_swap(date, reversed ? -1 : 1));
      if (trade_.type == TradeType::straddle) contract.options.push_back(option_on_swap(date, -1));
    }
    if (trade_.type == TradeType::bermudan || trade_.type == TradeType::cancellable)
      contract.exercise = Exercise::only_one;
    contract.option_sign = trade_.counterparty_cancels ? -1 : 1;
    contract.settles_at_par_yield =
        trade_.settlement == Settlement::par_yield && trade_.type != TradeType::bermudan;
    return contract;
  }

  [[nodiscard]] std::vector<Payment> payments() const {
    std::vector<Payment> payments;
    const auto add = [&](Payment payment) {
      const double time = calendar_.time(payment.date);
      payment.discount = std::exp(market_.curves().log_discount(0, time));
      if (time > 0) payments.push_back(payment);
    };
    if (!over_ && is_strip(trade_.type)) {
      each_caplet([&](std::size_t k, const RateOption& option) {
        Payment payment = coupon(*rate_leg_, k, rate_leg_->dates[k]);
        payment.kind = option.direction > 0 ? Payment::Kind::caplet : Payment::Kind::floorlet;
        payment.amount =
            option.weight * dated_.notional * std::max(value_of(option.flows), 0.0) / payment.discount;
        add(payment);
      });
    } else if (!over_) {
      for (const Leg& leg : dated_.legs)
        dated_.each_period(leg, first_exercise(),
                           [&](std::size_t k, Date start) { add(coupon(leg, k, start)); });
    }
    for (const Premium& premium : trade_.premiums)
      add({Payment::Kind::premium, premium.date, premium.date, premium.date, 0, 0, 0,
           premium_sign() * premium.amount});
    return payments;
  }

 private:
  [[nodiscard]] double value_of(const CashFlows& flows) const {
    return present_value(market_.curves(), flows);
  }
  [[nodiscard]] double premium_sign() const { return trade_.notional < 0 ? 1 : -1; }
  [[nodiscard]] std::optional<Date> first_exercise() const {
    return is_option_on_swap(trade_.type) ? std::optional(dated_.exercise_dates[0]) : std::nullopt;
  }

  /// Drops the exercise dates that have passed or lead to no period, and finds whether the trade is over. A
  /// payment that is due today counts as made, and an FRA pays at its start.
  void keep_live_exercises(GroupedWarnings& warnings) {
    std::vector<Date>& dates = dated_.exercise_dates;
    Date last = trade_.type == TradeType::fra ? dated_.legs[0].dates[0] : last_payment_;
    over_ = last <= calendar_.today();
    Date last_start = dated_.legs[0].dates.end()[-2];
    for (const Leg& leg : trade_.legs) last_start = std::max(last_start, leg.dates.end()[-2]);
    for (; !dates.empty() && dates.back() > last_start; dates.pop_back()) {
      warnings.add(trade_.id, "an exercise date is left out, since no period starts after it",
                   iso(dates.back()));
      require(dates.size() > 1 || !is_option_on_swap(trade_.type),
              "no period starts on or after its exercise date, {}", iso(dates.back()));
    }
    if (is_option_on_swap(trade_.type)) {
      last = dates.back();
      over_ = last < calendar_.today();
    }
    std::erase_if(dates, [&](Date date) { return date < calendar_.today(); });
    if (over_) warn_that_it_is_over(trade_, last, warnings);
  }

  template <class Wanted>
  [[nodiscard]] CashFlows flows_from(std::optional<Date> exercise, const Wanted& wanted,
                                     bool unit_rate = false) const {
    CashFlows flows;
    flows.reserve(3 * dated_.legs.back().payments.size());
    for (const Leg& leg : dated_.legs) {
      if (!wanted(leg)) continue;
      const Projection& projection = market_.projection_of(leg);
      dated_.each_period(leg, exercise, [&](std::size_t k, Date start) {
        add_coupon(flows, leg, k, start, projection, unit_rate);
      });
    }
    return flows;
  }

  void find_par_rate() {
    const auto is_rate_leg = [&](const Leg& leg) { return &leg == rate_leg_; };
    other_legs_ = flows_from(first_exercise(), std::not_fn(is_rate_leg));
    const double annuity = value_of(flows_from(first_exercise(), is_rate_leg, true));
    if (annuity == 0) return;
    figures_.annuity = std::abs(annuity * dated_.notional);
    if (trade_.type == TradeType::fra) {
      figures_.par_rate = value_of(fra_fixing(1, 0)) + dated_.legs.back().rates[0];
      return;
    }
    figures_.par_rate = is_strip(trade_.type) ? value_of(flows_from({}, is_rate_leg)) / annuity
                                              : -value_of(other_legs_) / annuity;
  }

  /// An FRA pays at its start the difference in interest, discounted over the period at the rate that was
  /// fixed.
  [[nodiscard]] CashFlows fra() const {
    const Leg& floating = dated_.legs.back();
    const double start = calendar_.time(floating.dates[0]);
    const double accrual = year_fraction(floating.day_count, floating.dates[0], floating.dates[1]);
    const double size = (floating.paid ? -1 : 1) * floating.notionals[0];
    const double owed = size * (1 + (accrual * (rate_leg_->rates[0] - floating.rates[0])));
    const CashFlows interest = fra_fixing(accrual, start);
    const double discount = 1 / (1 + (value_of(interest) / value_of({{1, start}})));
    if (interest.size() == 1) return {{size - (owed * discount), start}};
    // That discount is linear in the index's own if their periods are as long. Otherwise this is its tangent.
    const CashFlow of_index{1, interest[0].until, interest[0].time, start, interest[0].curve};
    const double index_discount = value_of({of_index}) / value_of({{1, start}});
    const double slope = interest[0].amount * std::pow(discount / index_discount, 2);
    CashFlows flows{{size - (owed * (discount - (slope * index_discount))), start}};
    append(flows, {of_index}, -owed * slope);
    return flows;
  }

  /// Returns `amount` times an FRA's fixing, which is for the index's own term, whatever the FRA's period.
  [[nodiscard]] CashFlows fra_fixing(double amount, double paid) const {
    const Leg& floating = dated_.legs.back();
    const Projection& projection = market_.projection_of(floating);
    const Calendar& calendar = projection.calendar;
    const Date start = calendar.spot(calendar.advance(floating.dates[0], -floating.fixing_days));
    const Date end = calendar.adjust(calendar.maturity(start, {calendar.conventions().months / 12.0}, true));
    CashFlows flows;
    projection.add_rate(flows, amount, start, end, calendar.conventions().spot_lag, paid);
    return flows;
  }

  [[nodiscard]] Payment coupon(const Leg& leg, std::size_t k, Date start) const {
    const bool is_fra = trade_.type == TradeType::fra;
    Payment payment{leg.index ? Payment::Kind::floating : Payment::Kind::fixed,
                    start,
                    leg.dates[k + 1],
                    is_fra ? start : leg.payments[k],
                    std::abs(dated_.notional) * in_period(leg.notionals, k),
                    in_period(leg.rates, k),
                    year_fraction(leg.day_count, start, leg.dates[k + 1])};
    const double paid = calendar_.time(payment.date);
    if (paid <= 0) return payment;
    payment.discount = std::exp(market_.curves().log_discount(0, paid));
    const double fra_rate = is_fra ? value_of(fra_fixing(1, paid)) / payment.discount : 0;
    if (leg.index) {
      CashFlows rate;
      if (!is_fra) market_.projection_of(leg).add_rate(rate, 1, start, payment.end, leg.fixing_days, paid);
      payment.rate += fra_rate + (value_of(rate) / payment.discount);
    }
    payment.amount = (leg.paid == (dated_.notional < 0) ? 1 : -1) * payment.notional * payment.rate *
                     payment.accrual / (1 + (fra_rate * payment.accrual));
    return payment;
  }

  /// Calls `visit(period, option)` for each caplet and floorlet that is still to be paid.
  template <class Visit>
  void each_caplet(const Visit& visit) const {
    const Leg& leg = *rate_leg_;
    const Projection& projection = market_.projection_of(leg);
    for (const std::vector<double>* list : {&strikes_, &trade_.floor_strikes}) {
      require(list->size() < 2 || list->size() == leg.payments.size(), "it has {} strikes, but {} caplets",
              list->size(), leg.payments.size());
    }
    for (std::size_t k = 0; k < leg.payments.size(); ++k) {
      SwapLegs period;
      add_coupon(period.floating, leg, k, leg.dates[k], projection);
      add_coupon(period.annuity, leg, k, leg.dates[k], projection, true);
      if (period.annuity.empty() || period.annuity[0].amount == 0) continue;
      const auto add = [&](double strike, double direction, double weight) {
        visit(k, RateOption{
                     .time = projection.option_time(leg.dates[k], leg.dates[k + 1], leg.fixing_days),
                     .flows = period.payer(strike, direction),
                     .weight = weight,
                     .carrier = projection.curve == 0 ? CashFlows{} : period.annuity,
                     .direction = direction,
                     .annuity = period.annuity,
                     .plain = PlainTerms{projection.calendar.index(), true, leg.dates[k], leg.dates[k + 1],
                                         in_period(leg.notionals, k), strike - in_period(leg.rates, k)}});
      };
      add(in_period(strikes_, k), trade_.type == TradeType::floor ? -1 : 1, 1);
      if (trade_.type == TradeType::collar) add(in_period(trade_.floor_strikes, k), -1, -1);
    }
  }

  [[nodiscard]] RateOption option_on_swap(Date exercise, double sign) const {
    RateOption option{
        .time = calendar_.time(exercise), .flows = {}, .direction = rate_leg_->paid ? sign : -sign};
    append(option.flows, flows_from(exercise, [](const Leg&) { return true; }), sign);
    append(option.annuity,
           flows_from(
               exercise, [&](const Leg& leg) { return &leg == rate_leg_; }, true),
           rate_leg_->paid ? -1 : 1);
    for (const CashFlow& flow :
         flows_from(exercise, [&](const Leg& leg) { return market_.projection_of(leg).curve != 0; }, true)) {
      if (flow.amount != 0) option.carrier.push_back({std::abs(flow.amount), flow.time});
    }
    if (option.flows.empty()) option.flows = {{0, option.time}};
    option.plain = dated_.plain_terms(exercise);
    return option;
  }

  const DatedMarket& market_;
  const Calendar& calendar_;
  const Trade& trade_;
  DatedLegs dated_;
  Date last_payment_{};
  bool over_ = false;
  /// This is the leg that the strike is paid on: the first fixed one, or a cap's only one.
  Leg* rate_leg_ = nullptr;
  /// These are the cash flows of the rest, if there is such a leg.
  CashFlows other_legs_;
  std::vector<double> strikes_;
  std::optional<double> strike_;
  TradeFigures figures_;
};

}  // namespace

DatedMarket::DatedMarket(const LiborMarketModel& model)
    : curve_(model.curve.value()),
      curves_(curve_) {  // NOLINT(*-unchecked-optional-access): the caller has checked
  for (const Curve* curve : all_curves(curve_))
    projections_.push_back(Projection::of(curve_, Calendar(*curve).index()));
  require(calendar().conventions().is_overnight(),
          "{} cannot discount a book; project it on an overnight curve", calendar().conventions().name);
  projections_[0].fixings = &model.fixings;
  for (const Projection& projection : projections_) {
    for (const auto& [date, rate] : *projection.fixings)
      require(std::abs(rate) <= max_rate, "fixings holds {}, which is no rate", rate);
  }
}

const Projection& DatedMarket::projection_of(const Leg& leg) const {
  return projections_[leg.index ? curve_number(curve_, *leg.index) : 0];
}

Contract DatedMarket::contract(const Trade& trade, std::optional<double> strike,
                               GroupedWarnings& warnings) const {
  if (trade.type == TradeType::bermudan && trade.settlement == Settlement::par_yield)
    warnings.add(trade.id, "a Bermudan settled at the par yield is priced as one that pays its swap's value");
  return DatedTrade(*this, trade, strike, warnings).contract();
}

std::vector<Payment> DatedMarket::payments(const Trade& trade) const {
  GroupedWarnings unused;
  return DatedTrade(*this, trade, {}, unused).payments();
}

}  // namespace gridstride::finance::rates
