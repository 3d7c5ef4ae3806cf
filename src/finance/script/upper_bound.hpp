#pragma once

#include "finance/script/market.hpp"

namespace gridstride::finance::script {

/// Returns how far above the price of a unit notional the holder's best exercise could be, against the
/// issuer's rule. This is the dual bound of Haugh and Kogan (2004), whose martingale comes from the rules'
/// own estimates of the trade's value, by inner paths from each decision to the next. A path has as many of
/// those as make about `operations`.
Estimate duality_gap(const runtime::Resources& resources, const Market& market, const Contract& trade,
                     const Simulation& simulation, int paths, int operations);

}  // namespace gridstride::finance::script
