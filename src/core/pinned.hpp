#pragma once

#include "gridstride/device/detail/portable.hpp"

namespace gridstride {

/// Returns the pointer, which a GPU's compiler must then keep in registers. Left to itself, it adds up the
/// pointer's parts again for every load, at seven instructions in place of one.
template <class T>
GS_INLINE T* pinned(T* pointer) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

}  // namespace gridstride
