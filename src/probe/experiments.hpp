/// Each is in the file of its name, and in the list in probe.cpp.
#pragma once

#include "probe/lab.hpp"

namespace gridstride::probing {

void bandwidth(Lab& lab);
void arithmetic(Lab& lab);
void accuracy(Lab& lab);
void fused_multiply_add(Lab& lab);
void intensity(Lab& lab);
void caches(Lab& lab);
void sorting(Lab& lab);
/// Every rank runs this one.
void rank_messages(Lab& lab);

void stride(Lab& lab);
void offset(Lab& lab);
void cached_loads(Lab& lab);
void constant_memory(Lab& lab);
void local_memory(Lab& lab);
void spills(Lab& lab);
void shared_memory(Lab& lab);
void transposes(Lab& lab);
void async_copy(Lab& lab);
void occupancy(Lab& lab);
void parallel_instructions(Lab& lab);
void reductions(Lab& lab);
void synchronisation(Lab& lab);
void launches(Lab& lab);
void transfers(Lab& lab);
void managed_memory(Lab& lab);
void slices(Lab& lab);
void overlap(Lab& lab);
void streams(Lab& lab);
void peers(Lab& lab);
/// A part of that. `other` may be the lab's own card.
double peer_copies(Lab& lab, int other);

/// These parts of bandwidth() and arithmetic() also give bench() its ceilings, without TF32.
double memory_ceiling(Lab& lab);
Rates arithmetic_ceilings(Lab& lab);

}  // namespace gridstride::probing
