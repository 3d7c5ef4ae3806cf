/// What a script observes of interest rates, as cash flows.
#pragma once

#include "finance/rates/book/contract.hpp"
#include "finance/script/contract.hpp"

namespace gridstride::finance::rates {

/// Returns two lists of cash flows, whose values have the observable as their ratio at its time. Its `asset`
/// is the number of its index's curve in the CurveSet. Throws InputError if a fixing that it needs is
/// missing.
SwapLegs as_ratio(const LiborMarketModel& given, const Model& model, const script::Observable& observable);

/// Unrolls a trade whose type is `script`. The model may still grow to cover it. `place` names the trade, for
/// messages. Throws InputError.
Position script_position(const LiborMarketModel& given, const Model& model, const Trade& trade,
                         std::string place);

}  // namespace gridstride::finance::rates
