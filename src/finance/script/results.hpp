/// Reads the results of scripted trades from their sums.
#pragma once

#include "finance/script/book_plan.hpp"

namespace gridstride::finance::script {

/// Returns the number of outputs that copy_days() writes.
std::size_t day_outputs(std::span<const Contract> trades);

/// Throws InputError, with the script's line, if a path of one batch needed a number that does not exist or
/// that overflowed.
void check_faults(const Terms& terms, const TradeOutputs& layout, std::span<const double> outputs);

/// Checks for faults, and copies each trade's outputs by day from one batch of a plan's sums.
void copy_days(const BookPlan& plan, std::span<const Contract> trades, std::span<const double> outputs,
               std::span<double> days);

/// Completes a trade whose price is set. `days` starts with the estimates of its outputs by day.
void finish_trade(const Market& market, const Contract& trade, std::span<const Estimate> days,
                  PositionValue& value, std::vector<std::string>& warnings);

}  // namespace gridstride::finance::script
