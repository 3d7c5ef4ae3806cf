#pragma once

#include <string>
#include <vector>

#include "gridstride/array.hpp"

namespace gridstride::io {

struct FieldStyle {
  std::string label = "u";
  std::string title{};
  /// Whether to draw blue below zero and red above, without contours.
  bool about_zero = false;
};

/// Returns a PNG of two or more finite reals in host memory, with contours, axes and a colour bar. The last
/// axis is x, and y points up. Of a three-dimensional array it shows the middle plane. The spacing has an
/// entry for each axis, or one for all.
std::string field_plot(const ConstView& given, const std::vector<double>& given_spacing,
                       const FieldStyle& style = {});

}  // namespace gridstride::io
