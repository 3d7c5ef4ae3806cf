#pragma once

#include <vector>

#include "gridstride/context.hpp"

namespace gridstride::runtime {

/// Makes contexts of one process the ranks of one run.
void form_crew(std::vector<Context>& crew);

}  // namespace gridstride::runtime
