#pragma once

#include <array>

#include "gridstride/device/detail/portable.hpp"

namespace gridstride {

/// Calls `body(n, load(n))` for each n below `count`. A GPU's thread makes `depth` loads before it waits for
/// one, as it must to use the memory's bandwidth.
template <int depth, class Load, class Body>
GS_INLINE void with_loads_ahead(int count, const Load& load, const Body& body) {
  int n = 0;
  if constexpr (on_gpu) {
    GS_NO_UNROLL
    for (; n + depth <= count; n += depth) {
      std::array<decltype(load(n)), depth> loaded;
      GS_UNROLL
      for (int k = 0; k < depth; ++k) loaded[k] = load(n + k);
      GS_UNROLL
      for (int k = 0; k < depth; ++k) body(n + k, loaded[k]);
    }
  }
  GS_NO_UNROLL
  for (; n < count; ++n) body(n, load(n));
}

}  // namespace gridstride
