#pragma once

#include <functional>

#include "grid/poisson_problem.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::grid {

/// Runs conjugate gradients from the problem's `u` and `residual`, whose norm is given, until the recursively
/// updated norm falls to `goal`. Returns the number of iterations, which is at most `limit`.
using Iterate =
    std::function<int(double norm, double goal, int limit, const std::function<void()>& on_iteration)>;

/// Builds the multigrid hierarchy in memory taken from `work`, and returns the solver that uses it.
Iterate prepare_multigrid(Context& context, runtime::Workspace& work, const PoissonProblem& problem);

}  // namespace gridstride::grid
