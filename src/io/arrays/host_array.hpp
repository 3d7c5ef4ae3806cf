#pragma once

#include <memory>

#include "gridstride/array.hpp"

namespace gridstride::io {

/// A view of host memory that keeps it alive. Copies share it.
struct HostArray : View {
  HostArray() = default;
  HostArray(Element element, const Shape& shape);
  /// Borrows memory without owning it. The array must then only be read.
  explicit HostArray(const ConstView& borrowed);

 private:
  std::shared_ptr<void> memory_;
};

/// Converts between reals and complex numbers of either precision, or returns the same array if the type
/// matches. Throws InputError if that would drop imaginary parts, or make a finite value infinite.
HostArray converted(const HostArray& array, Element element);

}  // namespace gridstride::io
