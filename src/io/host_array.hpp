#pragma once

#include <memory>

#include "gridstride/array.hpp"

namespace gridstride::io {

/// A view of host memory that keeps it alive. Copies share it.
struct HostArray : View {
  HostArray() = default;
  /// Of zeros.
  HostArray(Element element, const Shape& shape);
  /// Of memory that stays another's, and is only to be read.
  explicit HostArray(const ConstView& borrowed);

 private:
  std::shared_ptr<void> memory_;
};

/// Between reals and complex numbers of either precision. It is the same array if the type already is.
/// Throws InputError if that would drop imaginary parts, or make a finite value infinite.
HostArray converted(const HostArray& array, Element element);

}  // namespace gridstride::io
