#include "finance/rates/book/dated_legs.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/rates/position.hpp"

namespace gridstride::finance::rates {
namespace {

constexpr std::size_t max_legs = 10;
constexpr std::size_t max_leg_periods = 5000;
/// An option on a swap that starts more than this many years after its expiry is not one that the market
/// quotes.
constexpr double longest_delay = 0.1;

bool is_constant(const std::vector<double>& list, std::size_t first) {
  return list.size() == 1 || std::all_of(list.begin() + static_cast<std::ptrdiff_t>(first), list.end(),
                                         [&](double each) { return each == list[first]; });
}

void check_terms_suit_type(const Trade& trade) {
  using enum TradeType;
  const TradeType type = trade.type;
  require(trade.floor_strikes.empty() == (type != collar),
          "a collar, and no other trade, needs floor_strike");
  require(trade.exercise_dates.empty() || is_option_on_swap(type) || type == cancellable,
          "exercise_dates go with a swaption, a Bermudan or a cancellable swap");
  require(trade.exercise_dates.size() < 2 || type == bermudan || type == cancellable,
          "it has {} exercise dates; a swaption with more than one is a Bermudan",
          trade.exercise_dates.size());
  require(trade.exercise_dates.size() <= max_leg_periods, "it has more than {} exercise dates",
          max_leg_periods);
  require(!trade.counterparty_cancels || type == cancellable, "only a cancellable swap can be cancelled");
  require(trade.settlement != Settlement::par_yield || is_option_on_swap(type),
          "only a swaption settles at the par yield");
  require(trade.strikes.empty() || (!trade.strike && trade.strike_offset == 0),
          "give it one strike, or a list of them");
}

void check_leg(const Leg& leg) {
  const std::size_t periods = leg.payments.size();
  require(periods >= 1 && periods <= max_leg_periods && leg.dates.size() == periods + 1,
          "a leg has {} dates and {} payments; it needs from 1 to {} payments, and one date more",
          leg.dates.size(), periods, max_leg_periods);
  for (std::size_t k = 0; k < periods; ++k) {
    require(checked(leg.dates[k]) < checked(leg.dates[k + 1]) && leg.dates[k] <= checked(leg.payments[k]),
            "a leg's dates must rise, and no period be paid before it starts");
  }
  for (const std::vector<double>* list : {&leg.notionals, &leg.rates}) {
    require(list->size() == 1 || list->size() == periods, "a leg of {} periods has {} notionals or rates",
            periods, list->size());
  }
  require(leg.fixing_days >= 0 && leg.fixing_days <= 30 && leg.day_count != DayCount::of_index,
          "a leg needs a day count of its own, and from 0 to 30 fixing days");
}

/// Follows the conventions of the trade's index, wherever the trade does not give its own.
class ConventionalLegs {
 public:
  ConventionalLegs(const Calendar& discounting, const Trade& trade, GroupedWarnings& warnings)
      : trade_(trade),
        calendar_(trade.index.value_or(discounting.index()), discounting.today()),
        warnings_(warnings) {
    const int lag = trade.payment_lag.value_or(0);
    require(lag >= 0 && lag <= 30, "payment_lag is {}; it must be from 0 to 30 business days", lag);
    for (const Date date : trade.exercise_dates)
      exercise_dates_.push_back(business_day("exercise date", date));
    std::ranges::sort(exercise_dates_);
    const bool has_own_expiry = trade.expiry_date || trade.expiry > 0;
    expiry_ = trade.expiry_date ? business_day("expiry", *trade.expiry_date)
                                : calendar_.expiry({trade.expiry, trade.expiry_in_days});
    if (is_option_on_swap(trade.type) && !exercise_dates_.empty()) {
      if (has_own_expiry && expiry_ != exercise_dates_[0])
        refuse("its expiry is {}, but its first exercise date is {}", iso(expiry_), iso(exercise_dates_[0]));
      expiry_ = exercise_dates_[0];
    }
    start_ = trade.start_date.value_or(calendar_.spot(expiry_));
    // An FRA such as the 3x9 counts its months from the spot date.
    if (trade.type == TradeType::fra && !trade.start_date && !trade.expiry_date && trade.expiry > 0)
      start_ = calendar_.adjust(
          calendar_.maturity(calendar_.spot(calendar_.today()), {trade.expiry, trade.expiry_in_days}, true));
    const bool must_follow_expiry =
        has_own_expiry || (is_option_on_swap(trade.type) && exercise_dates_.empty());
    if (must_follow_expiry && expiry_ > calendar_.adjust(start_))
      refuse("it starts on {}, before its expiry on {}", iso(start_), iso(expiry_));
    const std::optional<bool> month_ends =
        trade.type == TradeType::fra ? trade.end_of_month.value_or(true) : trade.end_of_month;
    maturity_ = trade.end_date ? calendar_.unadjusted(start_, *trade.end_date, month_ends)
                               : calendar_.maturity(start_, {trade.tenor, trade.tenor_in_days}, month_ends);
    if (trade.start_date) business_day("start", start_);
    if (trade.end_date) business_day("end", *trade.end_date);
  }

  [[nodiscard]] std::vector<Leg> legs() const {
    const IndexConventions& conventions = calendar_.conventions();
    const Frequency of_index = floating_frequency(calendar_.index());
    if (is_strip(trade_.type)) {
      require(trade_.day_count == DayCount::of_index || trade_.day_count == conventions.day_count,
              "caps and floors accrue {}, as the index does",
              conventions.day_count == DayCount::act_360 ? "Act/360" : "Act/365");
      require(conventions.is_overnight() || trade_.frequency.value_or(of_index) == of_index,
              "its caplets must be as long as their Euribor");
      return {first_leg(
          trade_.frequency.value_or(conventions.is_overnight() ? Frequency::quarterly : of_index), true)};
    }
    Leg fixed = first_leg(trade_.frequency.value_or(Frequency::annual), false);
    fixed.paid = trade_.side == Side::payer || trade_.type == TradeType::straddle;
    if (trade_.day_count != DayCount::of_index) fixed.day_count = trade_.day_count;
    fixed.rates = trade_.strike ? std::vector{*trade_.strike} : trade_.strikes;
    require(fixed.rates.size() < 2 || fixed.rates.size() == fixed.payments.size(),
            "it has {} strikes, but {} fixed periods", fixed.rates.size(), fixed.payments.size());

    const bool same_periods =
        trade_.type == TradeType::fra || trade_.frequency.value_or(Frequency::annual) == of_index;
    Leg floating = standard_leg(calendar_, same_periods ? fixed.dates : floating_dates(fixed, of_index), true,
                                trade_.payment_lag);
    floating.paid = !fixed.paid;
    floating.rates = {trade_.spread};
    floating.notionals = fixed.notionals;
    if (fixed.notionals.size() > 1) {
      floating.notionals.resize(floating.payments.size());
      for (std::size_t k = 0; k < floating.payments.size(); ++k)
        floating.notionals[k] = fixed.notionals[std::ranges::upper_bound(fixed.dates, floating.dates[k]) -
                                                fixed.dates.begin() - 1];
    }
    std::vector<Leg> legs;
    legs.reserve(2);
    legs.push_back(std::move(fixed));
    legs.push_back(std::move(floating));
    return legs;
  }

  [[nodiscard]] std::vector<Date> exercise_dates(const Leg& fixed) const {
    if (!exercise_dates_.empty()) return exercise_dates_;
    std::vector<Date> dates;
    if (is_option_on_swap(trade_.type)) dates.push_back(expiry_);
    if (trade_.type != TradeType::bermudan && trade_.type != TradeType::cancellable) return dates;
    for (std::size_t k = 1; k < fixed.payments.size(); ++k) dates.push_back(calendar_.notice(fixed.dates[k]));
    if (trade_.type == TradeType::bermudan) std::erase_if(dates, [&](Date date) { return date < expiry_; });
    return dates;
  }

 private:
  // NOLINTNEXTLINE(modernize-use-nodiscard): it also warns
  Date business_day(std::string_view what, Date date) const {
    const Date adjusted = calendar_.adjust(date);
    if (adjusted != date) {
      warnings_.add(trade_.id, fmt::format("the {} is not a business day, so it is moved", what),
                    fmt::format("{} to {}", iso(date), iso(adjusted)));
    }
    return adjusted;
  }

  [[nodiscard]] std::vector<Date> dates_of(Frequency frequency) const {
    if (trade_.type == TradeType::fra) return schedule({start_, maturity_, 0, calendar_.days()});
    return calendar_.schedule(start_, maturity_, frequency, trade_.stub, trade_.end_of_month);
  }

  /// Returns the leg whose periods the trade's lists go by.
  [[nodiscard]] Leg first_leg(Frequency frequency, bool floating) const {
    Leg leg = standard_leg(calendar_, dates_of(frequency), floating, trade_.payment_lag);
    const std::vector<Date>& dates = leg.dates;
    if (dates.size() > 2 && calendar_.time(dates[1]) - calendar_.time(dates[0]) < 0.03) {
      warnings_.add(trade_.id, "periods roll back from the end, which leaves a very short first one",
                    fmt::format("only {} to {}", iso(dates[0]), iso(dates[1])));
    }
    require(trade_.notionals.size() < 2 || trade_.notionals.size() == leg.payments.size(),
            "it has {} notionals, but {} {}", trade_.notionals.size(), leg.payments.size(),
            floating ? "caplets" : "fixed periods");
    if (!trade_.notionals.empty()) leg.notionals = trade_.notionals;
    if (floating) leg.rates = {trade_.spread};
    if (trade_.type == TradeType::fra) leg.day_count = calendar_.conventions().day_count;
    return leg;
  }

  /// A floating period also ends wherever the notional changes.
  [[nodiscard]] std::vector<Date> floating_dates(const Leg& fixed, Frequency frequency) const {
    std::vector<Date> dates = dates_of(frequency);
    for (std::size_t k = 1; k < fixed.notionals.size(); ++k) {
      const auto place = std::ranges::lower_bound(dates, fixed.dates[k]);
      if (fixed.notionals[k] != fixed.notionals[k - 1] && *place != fixed.dates[k])
        dates.insert(place, fixed.dates[k]);
    }
    return dates;
  }

  const Trade& trade_;
  Calendar calendar_;
  GroupedWarnings& warnings_;
  std::vector<Date> exercise_dates_;
  Date expiry_{};
  Date start_{};
  Date maturity_{};
};

}  // namespace

DatedLegs::DatedLegs(const Calendar& discounting, const Trade& trade, GroupedWarnings& warnings)
    : legs(trade.legs),
      notional(trade.notional),
      exercise_dates(trade.exercise_dates),
      calendar_(discounting),
      by_convention_(trade.legs.empty()) {
  check_terms_suit_type(trade);
  if (legs.empty()) {
    const ConventionalLegs conventional(discounting, trade, warnings);
    legs = conventional.legs();
    exercise_dates = conventional.exercise_dates(legs[0]);
  } else {
    require(legs.size() <= max_legs, "it has {} legs; it may have {}", legs.size(), max_legs);
    std::ranges::for_each(legs, check_leg);
    require(!is_strip(trade.type) || (legs.size() == 1 && legs[0].index),
            "a cap, floor or collar has one floating leg");
    if (is_strip(trade.type)) legs[0].paid = false;
    std::ranges::sort(exercise_dates);
  }
  exercise_dates.erase(std::ranges::unique(exercise_dates).begin(), exercise_dates.end());
  require(!exercise_dates.empty() || (!is_option_on_swap(trade.type) && trade.type != TradeType::cancellable),
          "it has no date on which to be exercised or cancelled; give exercise_dates");

  double largest = 0;
  for (const Leg& leg : legs) {
    for (const double each : leg.notionals) {
      require(each >= 0, "a notional in its list is {}; put the sign in its side or its position", each);
      largest = std::max(largest, each);
    }
  }
  if (largest == 0 || largest == 1) return;
  notional *= largest;
  for (Leg& leg : legs) {
    for (double& each : leg.notionals) each /= largest;
  }
}

std::optional<PlainTerms> DatedLegs::plain_terms(Date exercise) const {
  if (legs.size() != 2) return std::nullopt;
  const Leg& fixed = legs[legs[0].index ? 1 : 0];
  const Leg& floating = legs[&fixed == legs.data() ? 1 : 0];
  const auto first_period = [&](const Leg& leg) {
    std::optional<std::pair<std::size_t, Date>> first;
    each_period(leg, exercise, [&](std::size_t k, Date start) {
      if (!first) first = {k, start};
    });
    return first;
  };
  const auto fixed_from = first_period(fixed);
  const auto floating_from = first_period(floating);
  if (fixed.index || !floating.index || floating.paid == fixed.paid || !fixed_from || !floating_from)
    return std::nullopt;
  const auto [k, start] = *fixed_from;
  const auto [j, floating_start] = *floating_from;
  const auto is_near = [&](Date a, Date b) { return std::abs(calendar_.time(a) - calendar_.time(b)) < 0.02; };
  const double size = in_period(fixed.notionals, k);
  const bool plain = size > 0 && size == in_period(floating.notionals, j) &&
                     is_constant(fixed.notionals, k) && is_constant(floating.notionals, j) &&
                     is_constant(fixed.rates, k) && is_constant(floating.rates, j) &&
                     is_near(start, floating_start) && is_near(fixed.dates.back(), floating.dates.back()) &&
                     calendar_.time(start) - calendar_.time(exercise) < longest_delay;
  if (!plain) return std::nullopt;
  return PlainTerms{*floating.index, false, start, fixed.dates.back(), size, in_period(fixed.rates, k)};
}

}  // namespace gridstride::finance::rates
