#include "finance/position.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"
#include "finance/dated_trade.hpp"

namespace gridstride::finance {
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
  const double strike = trade.strike ? *trade.strike : forward_par_rate(model, first, last);

  Position position{.end = model.times[last]};
  if (trade.type != TradeType::bermudan) {
    position.on_grid = {
        .type = trade.type, .direction = direction, .first = first, .last = last, .strike = strike};
    return position;
  }
  position.exercise = Exercise::only_one;
  for (int start = first; start < last; ++start) {
    SwapLegs legs{.floating = {{1, model.times[start]}, {-1, model.times[last]}}, .annuity = {}};
    for (int i = start; i < last; ++i) legs.annuity.push_back({model.accruals[i], model.times[i + 1]});
    position.rights.push_back({model.times[start], legs.payer(strike, direction)});
  }
  return position;
}

}  // namespace

Position make_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                       std::vector<std::string>& warnings) {
  return located(fmt::format("trade '{}'", trade.id), [&] {
    require(trade.expiry >= 0, "expiry is {}; it must be 0 or more years", trade.expiry);
    require(trade.tenor > 0 || trade.end_date, "tenor is {}; it must be a positive number of years",
            trade.tenor);
    require(std::abs(trade.strike.value_or(0)) <= max_rate, "strike is {}, which is no rate",
            trade.strike.value_or(0));
    require(std::abs(trade.notional) <= max_notional, "notional is {}; its size must be at most {}",
            trade.notional, max_notional);

    const bool pays_fixed = is_strip(trade.type) ? trade.type == TradeType::cap : trade.side == Side::payer;
    const double direction = pays_fixed ? 1 : -1;
    Position position = given.curve && model.dated
                            ? dated_position(*given.curve, given.fixings, model, trade, direction, warnings)
                            : grid_position(model, trade, direction);
    position.notional = trade.notional;
    return position;
  });
}

}  // namespace gridstride::finance
