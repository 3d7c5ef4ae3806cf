/// The LIBOR market model, as a graph for scripts.
#pragma once

#include "finance/rates/quote_jacobian.hpp"
#include "finance/rates/scripted/routine_forwards.hpp"

namespace gridstride::finance::rates {

/// Returns today's discount factor at each point of the grid.
std::vector<double> grid_discounts(const Model& model);

/// Returns the forwards of a path of market_for_scripts() that is `for_exposure`.
RoutineForwards& routine_forwards(script::PathModel& path);

/// The problem's timeline must stop at every event of the scripts. This keeps references to the problem's
/// members, and to the Jacobian.
std::unique_ptr<script::Market> market_for_scripts(const Problem& problem, const QuoteJacobian& jacobian);

}  // namespace gridstride::finance::rates
