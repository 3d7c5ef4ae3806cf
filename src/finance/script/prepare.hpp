#pragma once

#include "finance/exercise/training_watch.hpp"
#include "finance/script/market.hpp"

namespace gridstride::finance::script {

/// Gives the trades what their paths need: their exercise rules, and for `greeks` the scales of their
/// margins. With `bounds` it finds their duality gaps too. Each rank does all of it, and gets the same bits.
void prepare(const runtime::Resources& resources, const Market& market, std::span<Contract> trades,
             const Simulation& simulation, bool greeks, bool bounds, const TrainingWatch& watch);

}  // namespace gridstride::finance::script
