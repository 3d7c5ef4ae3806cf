#pragma once

#include "gridstride/render.hpp"

namespace gridstride::benchmarks {

/// A thread a pixel, with every sphere tested for every ray, as path tracers on a GPU are first written. It
/// knows diffuse, fuzzy metal and glass under a gradient. Returns the mean of the picture, and sets `rays`.
double trace_every_sphere(Context& context, const Scene& scene, const RenderOptions& options,
                          std::int64_t& rays);

}  // namespace gridstride::benchmarks
