/// Writes an equity model's own options as scripts, so that exposure has one kind of equity trade.
#pragma once

#include "finance/assets/contract.hpp"

namespace gridstride::finance::exposure {

/// Returns a scripted option with the same payments as the contract, which is not scripted.
Option as_script(const EquityMarket& market, const assets::Contract& contract);

}  // namespace gridstride::finance::exposure
