#include "io/arrays/host_array.hpp"

#include <cmath>

#include "core/require.hpp"
#include "core/views.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::io {

HostArray::HostArray(Element element, const Shape& shape)
    : View(nullptr, element, shape), memory_(runtime::allocate_on_host(bytes())) {
  data = memory_.get();
}

HostArray::HostArray(const ConstView& borrowed)
    : View(const_cast<void*>(borrowed.data), borrowed.element, borrowed.shape, borrowed.on_gpu) {}

HostArray converted(const HostArray& array, Element element) {
  if (array.element == element) return array;
  require(!array.on_gpu && is_real(real_of(array.element)), "it holds {}, and must hold {}",
          name(array.element), name(element));
  require(is_real(array.element) || !is_real(element), "it holds complex numbers, and must hold real ones");
  HostArray result(element, array.shape);
  const std::int64_t parts = as_reals(array).size();
  const int step = is_real(array.element) == is_real(element) ? 1 : 2;
  with_real(real_of(array.element), [&]<class From>() {
    with_real(real_of(element), [&]<class To>() {
      for (std::int64_t k = 0; k < parts; ++k) {
        const From value = array.as<From>()[k];
        result.as<To>()[k * step] = static_cast<To>(value);
        if (std::isinf(static_cast<To>(value)) && !std::isinf(value))
          refuse("it holds {}, which is too large for f32; use --precision f64", value);
      }
    });
  });
  return result;
}

}  // namespace gridstride::io
