/// Prepares the trades with early exercise.
#pragma once

#include "finance/assets/engine.hpp"
#include "finance/exercise/training_watch.hpp"

namespace gridstride::finance::assets {

/// Values those on grids, and fits a rule to each other one. Both run on the CPU whatever the device, and
/// their bits do not depend on its threads.
void prepare_exercise(const runtime::Resources& resources, const Engine& engine, std::span<Contract> book,
                      const Simulation& simulation, const TrainingWatch& watch);

}  // namespace gridstride::finance::assets
