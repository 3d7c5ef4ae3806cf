/// Rewrites calls whose payoff has so heavy a tail that a sample would miss the paths which carry it.
#pragma once

#include <span>

#include "finance/equity/contract.hpp"

namespace gridstride::finance::equity {

/// Gives each such call a bounded payoff. A call on the spot takes the share as its numeraire, and an Asian
/// call becomes the put plus the known value of its forward (put-call parity).
void bound_heavy_tails(const EquityModel& model, std::span<Contract> book);

/// Returns the contract that is simulated with the share as numeraire. By put-call symmetry, that is a put on
/// the reciprocal of the spot, in a market whose rate and dividend yield have changed places.
Contract on_reciprocal(const Contract& call);
/// Turns the sensitivities of contracts on the reciprocal into those of the calls. It is linear.
Sensitivities from_reciprocal(const EquityModel& model, const Sensitivities& put);

}  // namespace gridstride::finance::equity
