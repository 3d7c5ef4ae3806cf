#pragma once

#include "finance/assets/contract.hpp"

namespace gridstride::finance::assets {

/// Returns the contract of an option whose type is `script`. Its other members tell the timeline what the
/// script needs. `place` names the trade, for messages. Throws InputError.
Contract script_contract(const EquityMarket& market, const Option& option, std::string place);

}  // namespace gridstride::finance::assets
