/// Trades as the engine sees them: with no dates, conventions or open strikes left.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "finance/exercise_rule.hpp"
#include "finance/flows.hpp"
#include "finance/grouped_warnings.hpp"
#include "finance/lmm_model.hpp"
#include "gridstride/rates.hpp"

namespace gridstride::finance {

/// A swaption, swap, cap or floor on the grid's periods from `first` up to `last`, not including it.
struct GridTrade {
  TradeType type;
  /// 1 if it gains as rates rise, else -1.
  double direction;
  int first;
  int last;
  double strike;
};

/// Flows that the holder decides on at `time`.
struct Right {
  double time;
  Flows flows;
};

/// What the holder does with a position's rights.
enum class Exercise { always, each_if_worthwhile, only_one };

/// A trade is either `on_grid`, which is fastest, or a list of rights in order of time.
struct Position {
  double notional = 1;
  std::optional<GridTrade> on_grid{};
  std::vector<Right> rights{};
  Exercise exercise = Exercise::always;
  /// For Exercise::only_one, once trained: one for each of Timeline::observations().
  std::vector<ExerciseRule<double>> rules{};
  /// The time of its last payment.
  double end = 0;
};

inline bool is_strip(TradeType type) {
  return type == TradeType::cap || type == TradeType::floor;
}

/// For a curve with a date and no index: the day on which a trade expired or matured, if that has passed.
std::optional<Date> past_end_on_grid(const LiborMarketModel& given, const Trade& trade);
/// The position of a trade whose last exercise or payment was on `date`, which is worth nothing.
Position expired_position(const Trade& trade, Date date, GroupedWarnings& warnings);

/// Throws InputError naming the trade if it is malformed or does not suit the model. An open-ended `model`
/// may have any horizon. It warns if a date is moved, or the trade is over.
Position make_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                       GroupedWarnings& warnings);

}  // namespace gridstride::finance
