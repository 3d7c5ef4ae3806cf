#include "finance/rates/position.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/market/schedule.hpp"

namespace gridstride::finance::rates {
namespace {

constexpr double max_notional = 1e100;
/// How far from a grid point, in years, a time may be typed: under an hour.
constexpr double grid_tolerance = 1e-4;

int grid_index(const Model& model, double time, std::string_view what) {
  require(time <= model.times.back() + grid_tolerance,
          "its {} at {:g} years is past the model's last period, which ends at {:g}; raise periods", what,
          time, model.times.back());
  const auto after = std::ranges::lower_bound(model.times.begin() + 1, model.times.end() - 1, time);
  const auto nearest = *after - time < time - *(after - 1) ? after : after - 1;
  require(std::abs(*nearest - time) <= grid_tolerance,
          "its {} at {:g} years is off the model's grid, between {:g} and {:g}", what, time, *(after - 1),
          *after);
  return static_cast<int>(nearest - model.times.begin());
}

double forward_par_rate(const Model& model, int first, int last) {
  double discount = 1;
  double floating = 0;
  double annuity = 0;
  for (int i = first; i < last; ++i) {
    discount /= 1 + (model.accruals[i] * model.forwards[i]);
    floating += model.accruals[i] * model.forwards[i] * discount;
    annuity += model.accruals[i] * discount;
  }
  return floating / annuity;
}

Position live_position(const Model& model, const Trade& trade, std::vector<RateOption>& options) {
  require(!trade.expiry_date && !trade.start_date && !trade.end_date && !trade.frequency &&
              (trade.day_count == DayCount::of_index || trade.day_count == DayCount::act_360),
          "dates, a frequency and a day count need a curve with an index; otherwise times are years on the "
          "model's grid");
  require(trade.type <= TradeType::bermudan && !trade.index && trade.spread == 0 && trade.notionals.empty() &&
              trade.strikes.empty() && trade.floor_strikes.empty() && !trade.payment_lag &&
              trade.stub == Stub::short_front && !trade.end_of_month && trade.exercise_dates.empty() &&
              trade.settlement != Settlement::par_yield && trade.premiums.empty() && trade.legs.empty(),
          "on the model's grid a trade is a plain swap, swaption, Bermudan, cap or floor; its other terms, "
          "such as a spread, a schedule or a premium, need a curve with an index");
  const bool pays_fixed = is_strip(trade.type) ? trade.type == TradeType::cap : trade.side == Side::payer;
  const double direction = pays_fixed ? 1 : -1;
  const int first = grid_index(model, trade.expiry, "expiry");
  const int last = grid_index(model, trade.expiry + trade.tenor, "end (expiry + tenor)");
  require(last > first, "a tenor of {} covers no period", trade.tenor);
  const double strike =
      trade.strike ? *trade.strike : forward_par_rate(model, first, last) + trade.strike_offset;

  Position position{.notional = trade.notional, .end = model.times[last]};
  if (trade.type != TradeType::bermudan) {
    position.on_grid = {
        .type = trade.type, .direction = direction, .first = first, .last = last, .strike = strike};
    return position;
  }
  position.exercise = Exercise::only_one;
  for (int start = first; start < last; ++start) {
    SwapLegs legs{.floating = {{1, model.times[start]}, {-1, model.times[last]}}, .annuity = {}};
    for (int i = start; i < last; ++i) legs.annuity.push_back({model.accruals[i], model.times[i + 1]});
    options.push_back({model.times[start], legs.payer(strike, direction)});
  }
  return position;
}

}  // namespace

std::optional<Date> past_end_on_grid(const LiborMarketModel& given, const Trade& trade) {
  const std::optional<Date> today = given.curve ? given.curve->date() : std::nullopt;
  if (trade.type == TradeType::swaption && trade.expiry_date && trade.expiry_date < today)
    return trade.expiry_date;
  return trade.end_date && trade.end_date <= today ? trade.end_date : std::nullopt;
}

void warn_that_it_is_over(const Trade& trade, Date date, GroupedWarnings& warnings) {
  warnings.add(trade.id,
               is_option_on_swap(trade.type)
                   ? "expired, and so worth 0; the swap from an exercise must be a trade of its own"
                   : "matured, and so worth 0",
               "on " + iso(date));
}

void check_numbers(const Trade& trade) {
  const auto check_rate = [](std::string_view key, double rate) {
    require(std::abs(rate) <= max_rate, "{} is {}, which is no rate", key, rate);
  };
  const auto check_amount = [](std::string_view key, double amount) {
    require(std::abs(amount) <= max_notional, "{} is {}; its size must be at most {}", key, amount,
            max_notional);
  };
  require(trade.expiry >= 0, "expiry is {}; it must be 0 or more years", trade.expiry);
  require(trade.tenor > 0 || trade.end_date || !trade.legs.empty(),
          "tenor is {}; it must be a positive number of years", trade.tenor);
  require(trade.strike ? trade.strike_offset == 0 : std::abs(trade.strike_offset) <= max_rate,
          "strike_offset is {}; it must be a rate, and goes with no strike", trade.strike_offset);
  check_rate("strike", trade.strike.value_or(0));
  check_rate("spread", trade.spread);
  check_amount("notional", trade.notional);
  for (const double strike : trade.strikes) check_rate("a strike", strike);
  for (const double strike : trade.floor_strikes) check_rate("a floor's strike", strike);
  for (const double notional : trade.notionals) check_amount("a notional", notional);
  for (const Premium& premium : trade.premiums) check_amount("a premium", premium.amount);
  for (const Leg& leg : trade.legs) {
    for (const double rate : leg.rates) check_rate("a leg's rate", rate);
    for (const double notional : leg.notionals) check_amount("a leg's notional", notional);
  }
}

Position grid_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                       std::vector<RateOption>& options, GroupedWarnings& warnings) {
  const std::optional<Date> over = past_end_on_grid(given, trade);
  if (!over) return live_position(model, trade, options);
  warn_that_it_is_over(trade, *over, warnings);
  options = {{0, {{0, 0}}}};
  return {.notional = 0};
}

}  // namespace gridstride::finance::rates
