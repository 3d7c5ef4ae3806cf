#pragma once

#include <functional>

#include "gridstride/context.hpp"

namespace gridstride::runtime {

/// Returns a function to call in place of `work`. On a GPU it launches a CUDA graph of the kernels in `work`,
/// which is far quicker than launching them one by one. So `work` must launch the same kernels each time, on
/// memory that stays valid, and must neither allocate nor wait.
std::function<void()> recorded(Context& context, const std::function<void()>& work);

}  // namespace gridstride::runtime
