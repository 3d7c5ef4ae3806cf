#pragma once

#include <cstdint>
#include <vector>

#include "gridstride/array.hpp"

namespace gridstride::testing {

/// Calls visit(flat, index) for each element, in C order.
template <class Visit>
void for_indices(const Shape& shape, const Visit& visit) {
  Shape index(shape.size());
  for (std::int64_t flat = 0, count = count_of(shape); flat < count; ++flat) {
    visit(flat, index);
    for (std::size_t axis = shape.size(); axis > 0; index[--axis] = 0) {
      if (++index[axis - 1] < shape[axis - 1]) break;
    }
  }
}

template <class T, class Function>
std::vector<T> sampled(const Shape& shape, const Function& function) {
  std::vector<T> values(count_of(shape));
  for_indices(shape,
              [&](std::int64_t flat, const Shape& index) { values[flat] = static_cast<T>(function(index)); });
  return values;
}

}  // namespace gridstride::testing
