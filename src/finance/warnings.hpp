#pragma once

#include <span>
#include <string>
#include <vector>

#include "finance/position.hpp"

namespace gridstride::finance {

/// Adds a line for legal input that is probably a slip, such as a rate given in percent.
void warn_of_slips(const LiborMarketModel& given, const Model& model, std::span<const Trade> book,
                   std::span<const Position> positions, std::vector<std::string>& warnings);

}  // namespace gridstride::finance
