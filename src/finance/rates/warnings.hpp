#pragma once

#include <span>
#include <string>
#include <vector>

#include "finance/rates/position.hpp"

namespace gridstride::finance::rates {

/// Warns of input that is valid but probably a mistake, such as a rate given in percent.
void warn_of_suspect_input(const LiborMarketModel& given, const Model& model, std::span<const Trade> book,
                           std::span<const Position> positions, std::vector<std::string>& warnings);

}  // namespace gridstride::finance::rates
