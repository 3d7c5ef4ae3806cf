/// The LIBOR market model, as a graph for scripts.
#pragma once

#include "finance/rates/quote_jacobian.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::rates {

/// The problem's timeline must stop at every event of the scripts. This keeps references to the problem's
/// members, and to the Jacobian.
std::unique_ptr<script::Market> market_for_scripts(const Problem& problem, const QuoteJacobian& jacobian);

}  // namespace gridstride::finance::rates
