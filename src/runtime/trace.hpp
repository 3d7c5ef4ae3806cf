#pragma once

#if GRIDSTRIDE_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace gridstride::runtime {

/// Names a scope on the timeline of NVIDIA's profilers (NVTX). It costs almost nothing without a profiler.
class TraceRange {
 public:
#if GRIDSTRIDE_CUDA
  explicit TraceRange(const char* name) { nvtxRangePushA(name); }
  ~TraceRange() { nvtxRangePop(); }
#else
  explicit TraceRange(const char* /*name*/) {}
  ~TraceRange() = default;
#endif
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace gridstride::runtime
