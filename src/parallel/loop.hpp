#pragma once

#include "gridstride/context.hpp"

namespace gridstride::parallel {

/// Refuses a caller's function that has no kernel, if the context is a GPU's. Its pointers would be the
/// GPU's.
void require_kernel(const Context& context, const void* kernel);

}  // namespace gridstride::parallel
