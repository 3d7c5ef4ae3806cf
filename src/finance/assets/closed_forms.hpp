/// Values an equity book by formulas alone.
#pragma once

#include "finance/pricing/book_value.hpp"

namespace gridstride::finance::assets {

/// Returns each trade's exact price, and the Greeks that the `simulation` asks for, with the models'
/// parameters fixed. Throws InputError, naming the trade, if one has no closed form.
BookValue value_by_formulas(const EquityMarket& market, std::span<const Option> book,
                            std::span<const std::string> places, const Simulation& simulation);

}  // namespace gridstride::finance::assets
