#include "finance/rates/position.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/rates/dated_trade.hpp"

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

Position grid_position(const Model& model, const Trade& trade, double direction) {
  require(!trade.expiry_date && !trade.start_date && !trade.end_date && !trade.frequency &&
              trade.day_count == DayCount::act_360,
          "dates, a frequency and a day count need a curve with an index; otherwise times are years on the "
          "model's grid");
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
    position.opportunities.push_back({model.times[start], legs.payer(strike, direction)});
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

Position expired_position(const Trade& trade, Date date, GroupedWarnings& warnings) {
  const bool into_swap = trade.type == TradeType::swaption || trade.type == TradeType::bermudan;
  warnings.add(trade.id,
               into_swap ? "expired, and so worth 0; the swap from an exercise must be a trade of its own"
                         : "matured, and so worth 0",
               "on " + iso(date));
  return {.notional = 0, .opportunities = {{0, {{0, 0}}}}};
}

Position make_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                       GroupedWarnings& warnings) {
  require(trade.expiry >= 0, "expiry is {}; it must be 0 or more years", trade.expiry);
  require(trade.tenor > 0 || trade.end_date, "tenor is {}; it must be a positive number of years",
          trade.tenor);
  require(std::abs(trade.strike.value_or(0)) <= max_rate, "strike is {}, which is no rate",
          trade.strike.value_or(0));
  require(trade.strike ? trade.strike_offset == 0 : std::abs(trade.strike_offset) <= max_rate,
          "strike_offset is {}; it must be a rate, and goes with no strike", trade.strike_offset);
  require(std::abs(trade.notional) <= max_notional, "notional is {}; its size must be at most {}",
          trade.notional, max_notional);

  const bool pays_fixed = is_strip(trade.type) ? trade.type == TradeType::cap : trade.side == Side::payer;
  const double direction = pays_fixed ? 1 : -1;
  if (given.curve && model.dated)
    return dated_position(*given.curve, given.fixings, model, trade, direction, warnings);
  if (const auto date = past_end_on_grid(given, trade)) return expired_position(trade, *date, warnings);
  return grid_position(model, trade, direction);
}

}  // namespace gridstride::finance::rates
