#pragma once

#include <functional>

#include "grid/poisson_problem.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::grid {

/// Conjugate gradients from the problem's `u` and `residual`, whose norm is given, until a running estimate
/// of that falls to `goal`. Returns the iterations, which are at most `limit`.
using Iterate =
    std::function<int(double norm, double goal, int limit, const std::function<void()>& on_iteration)>;

/// Builds the hierarchy, in memory of `work`.
Iterate prepare_multigrid(Context& context, runtime::Workspace& work, const PoissonProblem& problem);

}  // namespace gridstride::grid
