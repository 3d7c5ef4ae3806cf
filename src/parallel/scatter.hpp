/// Scatter and gather between a whole array on rank 0 and the ranks' slabs of it. The array has three axes,
/// and the second is split. On other ranks, the view of the whole gives only its type and shape.
#pragma once

#include "runtime/ranks.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::parallel {

/// Returns this rank's slab, on its device, for as long as `work` lasts.
ConstView scatter(Context& context, runtime::Workspace& work, const ConstView& whole,
                  const runtime::Split& split);
void gather(Context& context, const ConstView& own, const View& whole, const runtime::Split& split);

}  // namespace gridstride::parallel
