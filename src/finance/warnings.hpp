#pragma once

#include <span>
#include <string>
#include <vector>

#include "finance/position.hpp"

namespace gridstride::finance {

/// Warns if a decimal is so large that it was probably meant in percent.
void warn_if_percent(std::string_view what, double value, double usual_limit,
                     std::vector<std::string>& warnings);

/// Adds a line for legal input that is probably a slip, such as a rate given in percent.
void warn_of_slips(const LiborMarketModel& given, const Model& model, std::span<const Trade> book,
                   std::span<const Position> positions, std::vector<std::string>& warnings);

}  // namespace gridstride::finance
