/// Trades as the engine sees them: with no dates, conventions or open strikes left.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/grouped_warnings.hpp"
#include "finance/exercise/regression.hpp"
#include "finance/market/cash_flows.hpp"
#include "finance/rates/model.hpp"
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

/// Cash flows that the holder may take or leave at `time`.
struct ExerciseOpportunity {
  double time;
  CashFlows flows;
};

/// What the holder does with a position's exercise opportunities.
enum class Exercise { always, each_if_worthwhile, only_one };

/// A trade is either `on_grid`, which is fastest, or a list of exercise opportunities in order of time.
struct Position {
  double notional = 1;
  std::optional<GridTrade> on_grid{};
  std::vector<ExerciseOpportunity> opportunities{};
  Exercise exercise = Exercise::always;
  /// A trained Bermudan has one fit for each of Timeline::stages().
  Fits fits{};
  /// If this is set, it follows the rule from that quarter of the training paths.
  std::optional<int> quarter{};
  /// The time of its last payment.
  double end = 0;
};

inline bool is_strip(TradeType type) {
  return type == TradeType::cap || type == TradeType::floor;
}

/// Returns the day on which a trade on the grid expired or matured, if that is before the curve's date.
std::optional<Date> past_end_on_grid(const LiborMarketModel& given, const Trade& trade);
/// Returns the position of a trade whose last exercise or payment was on `date`, which is worth nothing.
Position expired_position(const Trade& trade, Date date, GroupedWarnings& warnings);

/// Expands a trade. Throws InputError if it is malformed or does not suit the model. An open-ended `model`
/// may have any horizon. It warns if a date is moved, or the trade is over.
Position make_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                       GroupedWarnings& warnings);

}  // namespace gridstride::finance::rates
