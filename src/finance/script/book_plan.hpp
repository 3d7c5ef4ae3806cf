/// The plans that price some scripted trades with their Greeks, and what is read from their sums.
#pragma once

#include "finance/pricing/engine.hpp"
#include "finance/script/trade_path.hpp"

namespace gridstride::finance::script {

/// Returns the plan for the prices and Greeks. If it smooths any jumps, a second measures their bias.
std::vector<std::shared_ptr<const SidePlan>> plans_for(const Market& market, std::span<const Contract> trades,
                                                       const Simulation& simulation,
                                                       const RunOptions& options);

/// A result of plans_for() is one of these.
class BookPlan : public SidePlan {
 public:
  /// Output t is the price of trade t at unit notional.
  std::vector<TradeOutputs> trades;
  GreekMap greek_map;
};

/// Returns the rough count of the instructions in a path of the trades, for their prices.
double path_cost(const Market& market, std::span<const Contract> trades);

}  // namespace gridstride::finance::script
