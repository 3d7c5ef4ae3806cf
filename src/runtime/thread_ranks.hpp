#pragma once

#include <vector>

#include "gridstride/context.hpp"

namespace gridstride::runtime {

/// Connects contexts in one process, so that they become the ranks of one run.
void make_thread_ranks(std::vector<Context>& thread_ranks);

}  // namespace gridstride::runtime
