#pragma once

#include <functional>

#include "gridstride/context.hpp"

namespace gridstride::runtime {

/// Something to call in place of `work`. On a GPU it is a graph of the kernels that `work` launches, which
/// starts far sooner than they would one by one. So `work` must launch the same each time, on memory that
/// lasts, and must neither allocate nor wait.
std::function<void()> recorded(Context& context, const std::function<void()>& work);

}  // namespace gridstride::runtime
