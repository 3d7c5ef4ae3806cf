#pragma once

#if GRIDSTRIDE_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace gridstride::runtime {

/// Names a scope on the timeline of NVIDIA's profilers. It costs nothing to speak of when none is attached.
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
