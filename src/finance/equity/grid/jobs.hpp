/// Runs jobs of uneven length on several threads, while the calling thread reports progress.
#pragma once

#include <functional>
#include <span>

#include "finance/exercise/training_watch.hpp"

namespace gridstride::finance::equity::grid {

/// A job calls this often. It throws once the run is cancelled.
using Poll = std::function<void()>;
using Job = std::function<void(const Poll&)>;

/// Starts the jobs in order, so the longest should come first.
void run_jobs(std::span<const Job> jobs, int threads, const TrainingWatch& watch);

}  // namespace gridstride::finance::equity::grid
