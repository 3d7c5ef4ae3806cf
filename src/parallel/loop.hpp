#pragma once

#include "gridstride/context.hpp"

namespace gridstride::parallel {

/// Throws InputError if the context is on a GPU and the caller's function has no kernel. Running the function
/// on the CPU instead is not possible, because its pointers would be to GPU memory.
void require_kernel(const Context& context, const void* kernel);

}  // namespace gridstride::parallel
