/// A market's assets, as a graph for scripts. They take the same steps on the same draws as in
/// kernel/advance.hpp, and leave the same outputs as kernel/adjoint.hpp.
#pragma once

#include "finance/assets/greeks.hpp"
#include "finance/assets/model_tables.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::assets {

/// It keeps references to the members of `stepped`.
std::unique_ptr<script::Market> market_for_scripts(const SteppedMarket& stepped,
                                                   std::shared_ptr<const GreekRow> greeks);

}  // namespace gridstride::finance::assets
