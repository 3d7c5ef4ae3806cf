/// Compiles contracts into the tables that a kernel's payoffs read.
#pragma once

#include <span>
#include <vector>

#include "finance/assets/model_tables.hpp"

namespace gridstride::finance::assets {

/// What the inner paths of a trade with early exercise are for.
enum class InnerUse { nothing, control, training, upper_bound };

template <class Real>
struct TradeTables {
  /// A contract with early exercise that has no rule yet counts as a European. With `every_point`, each point
  /// is a date even if no trade observes it.
  TradeTables(const SteppedMarket& stepped, std::span<const Contract* const> contracts, InnerUse use,
              bool every_point);

  /// The points at which some trade observes the market. The first is today.
  std::vector<int> dates;
  std::vector<TradeRow<Real>> trades;
  std::vector<LegRow<Real>> legs;
  std::vector<int> schedule;
  std::vector<Stage<Real>> stages;
  std::vector<Coefficients<Real>> rules;
  double largest_notional = 0;
};

}  // namespace gridstride::finance::assets
