/// The probe's experiments. Each is defined in a file named for its topic, and is listed in probe.cpp.
#pragma once

#include "probe/experiment_context.hpp"

namespace gridstride::probing {

void bandwidth(ExperimentContext& experiment);
void arithmetic(ExperimentContext& experiment);
void accuracy(ExperimentContext& experiment);
void fused_multiply_add(ExperimentContext& experiment);
void intensity(ExperimentContext& experiment);
void caches(ExperimentContext& experiment);
void sorting(ExperimentContext& experiment);
/// Every rank runs this one.
void rank_messages(ExperimentContext& experiment);

void stride(ExperimentContext& experiment);
void offset(ExperimentContext& experiment);
void cached_loads(ExperimentContext& experiment);
void constant_memory(ExperimentContext& experiment);
void local_memory(ExperimentContext& experiment);
void spills(ExperimentContext& experiment);
void shared_memory(ExperimentContext& experiment);
void transposes(ExperimentContext& experiment);
void async_copy(ExperimentContext& experiment);
void occupancy(ExperimentContext& experiment);
void parallel_instructions(ExperimentContext& experiment);
void reductions(ExperimentContext& experiment);
void synchronisation(ExperimentContext& experiment);
void launches(ExperimentContext& experiment);
void transfers(ExperimentContext& experiment);
void managed_memory(ExperimentContext& experiment);
void slices(ExperimentContext& experiment);
void overlap(ExperimentContext& experiment);
void streams(ExperimentContext& experiment);
void peers(ExperimentContext& experiment);
/// Measures copies to one GPU, as a part of peers(). `other` may be the experiment's own GPU.
double peer_copies(ExperimentContext& experiment, int other);

/// These parts of bandwidth() and arithmetic() also give bench() its ceilings, without TF32.
double memory_ceiling(ExperimentContext& experiment);
Rates arithmetic_ceilings(ExperimentContext& experiment);

}  // namespace gridstride::probing
