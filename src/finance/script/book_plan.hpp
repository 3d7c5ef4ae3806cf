/// The plans that price some scripted trades with their Greeks, and what is read from their sums.
#pragma once

#include "finance/pricing/engine.hpp"
#include "finance/script/trade_path.hpp"

namespace gridstride::finance::script {

/// Returns the plan for the prices and Greeks, and then any that are for the errors of the Greeks. All share
/// one kernel.
std::vector<std::shared_ptr<const SidePlan>> plans_for(const Market& market, std::span<const Contract> trades,
                                                       const Simulation& simulation,
                                                       const RunOptions& options);

/// A result of plans_for() is one of these.
class BookPlan : public SidePlan {
 public:
  /// The second gives GreekSums::bias, and the last one of a set of GreekSums::alternatives.
  enum class Purpose : std::uint8_t { prices, bias, quarter_rules };

  Purpose purpose = Purpose::prices;
  /// Output t is the price of trade t at unit notional.
  std::vector<TradeOutputs> trades;
  GreekMap greek_map;
};

/// Returns the rough count of the instructions in a path of the trades, for their prices.
double path_cost(const Market& market, std::span<const Contract> trades);

}  // namespace gridstride::finance::script
