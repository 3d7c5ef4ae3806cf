#pragma once

#include "render/path.hpp"
#include "runtime/resources.hpp"

namespace gridstride::tracing {

/// Each adds `count` samples, from `first` on, to every pixel, and returns the rays that it traced.
std::int64_t expose_on_cpu(int threads, const Shot& shot, Pixel* film, std::uint32_t first,
                           std::uint32_t count);
std::int64_t expose_on_gpu(runtime::Gpu& gpu, const Shot& shot, Pixel* film, std::uint32_t first,
                           std::uint32_t count);

}  // namespace gridstride::tracing
