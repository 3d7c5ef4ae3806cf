/// Runs many short passes over the paths, such as one for each trade.
#pragma once

#include <cstddef>
#include <functional>

#include "finance/pricing/run_progress.hpp"
#include "runtime/resources.hpp"

namespace gridstride::finance {

/// Runs pass number `index`, which counts as one on `progress`.
using NumberedPass =
    std::function<void(runtime::Resources& resources, std::size_t index, RunProgress& progress)>;

/// Runs `count` passes, or fewer if the caller ends the run. On one GPU, several threads each take passes to
/// a stream of their own. The card then has work while the host plans one pass and sums up another, and the
/// end of one kernel overlaps the start of the next. Only the calling thread calls the user back.
void run_side_by_side(runtime::Resources& resources, std::size_t count, RunProgress& progress,
                      const NumberedPass& pass);

}  // namespace gridstride::finance
