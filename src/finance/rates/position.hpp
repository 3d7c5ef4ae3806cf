/// Trades as the engine sees them: with no dates, conventions or open strikes left.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/grouped_warnings.hpp"
#include "finance/exercise/regression.hpp"
#include "finance/rates/grid_option.hpp"
#include "finance/script/contract.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::finance::rates {

/// A swaption, swap, cap or floor on the grid's periods from `first` up to `last`, not including it.
struct GridTrade {
  TradeType type;
  /// This is 1 if the trade gains as rates rise, and otherwise -1.
  double direction;
  int first;
  int last;
  double strike;
};

/// What the holder does with a position's exercise opportunities.
enum class Exercise { always, each_if_worthwhile, only_one };

/// A trade is either `on_grid`, which is fastest, or a list of exercise opportunities in order of time.
struct Position {
  double notional = 1;
  std::optional<GridTrade> on_grid{};
  /// The Book owns these.
  std::span<const GridOption> opportunities{};
  Exercise exercise = Exercise::always;
  /// A trained Bermudan has one fit for each of Timeline::stages().
  Fits fits{};
  /// The time of its last payment.
  double end = 0;
  /// If its notional depends on the curve, these are the derivatives of its log by the curve's nodes.
  std::vector<double> notional_slopes{};
  /// A scripted trade has only this, its notional and its end.
  finance::script::Contract script{};
};

inline bool is_option_on_swap(TradeType type) {
  return type == TradeType::swaption || type == TradeType::bermudan || type == TradeType::straddle;
}

inline bool is_strip(TradeType type) {
  return type == TradeType::cap || type == TradeType::floor || type == TradeType::collar;
}

/// Returns the day on which a trade on the grid expired or matured, if that is before the curve's date.
std::optional<Date> past_end_on_grid(const LiborMarketModel& given, const Trade& trade);
/// Warns that a trade's last exercise or payment was on `date`.
void warn_that_it_is_over(const Trade& trade, Date date, GroupedWarnings& warnings);

/// Throws InputError if one of the trade's numbers is out of range.
void check_numbers(const Trade& trade);
/// Expands a trade on the grid of a model without an index. Throws InputError if it does not suit the model.
/// Any opportunities are left in `options`, for the caller to move onto the grid.
Position grid_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                       std::vector<RateOption>& options, GroupedWarnings& warnings);

}  // namespace gridstride::finance::rates
