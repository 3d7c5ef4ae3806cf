/// The probe's experiments. Each is defined in a file named for its topic, and is listed in probe.cpp.
#pragma once

#include "probe/experiment_context.hpp"

namespace gridstride::probing {

using ExperimentBody = void(ExperimentContext& experiment);

/// These run on either device.
ExperimentBody bandwidth, arithmetic, accuracy, fused_multiply_add, intensity, caches, sorting;
/// Every rank runs this one.
ExperimentBody rank_messages;

/// These need a GPU.
ExperimentBody stride, offset, cached_loads, constant_memory, local_memory, spills, shared_memory, transposes,
    async_copy, occupancy, parallel_instructions, reductions, synchronisation, launches, transfers,
    managed_memory, slices, overlap, streams, peers;
/// Measures copies to one GPU, as a part of peers(). `other` may be the experiment's own GPU.
double peer_copies(ExperimentContext& experiment, int other);

/// These parts of bandwidth() and arithmetic() also give bench() its ceilings, without TF32.
double memory_ceiling(ExperimentContext& experiment);
Rates arithmetic_ceilings(ExperimentContext& experiment);

}  // namespace gridstride::probing
