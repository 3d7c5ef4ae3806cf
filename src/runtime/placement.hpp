#pragma once

#include <vector>

#include "gridstride/context.hpp"

namespace gridstride::runtime {

/// Gives a context its device, threads and ranks.
void place(Context& context, const ContextOptions& options);

/// Returns how many devices a name such as "gpu:0,1" lists. Throws InputError if it is malformed.
int count_devices(std::string_view name);

/// Returns whether this machine's cores would end some work before a GPU had started. `seconds` is the time
/// that one core would take.
bool ends_before_a_gpu_starts(double seconds);

/// Connects contexts in one process, so that they become the ranks of one run.
void make_thread_ranks(std::vector<Context>& thread_ranks);

}  // namespace gridstride::runtime
