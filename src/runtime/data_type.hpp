#pragma once

#include <library_types.h>

#include "core/views.hpp"

namespace gridstride::runtime {

/// Returns the name by which CUDA's libraries know a real or complex element.
inline cudaDataType data_type(Element element) {
  if (is_real(element)) return element == Element::f32 ? CUDA_R_32F : CUDA_R_64F;
  return element == Element::c64 ? CUDA_C_32F : CUDA_C_64F;
}

}  // namespace gridstride::runtime
