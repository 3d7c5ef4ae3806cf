#pragma once

#include <string>
#include <vector>

#include "gridstride/array.hpp"

namespace gridstride::io {

/// A PNG of finite reals in host memory, with contours, axes and a colour bar. The last axis is x, and y
/// points up. Of three axes it shows the middle plane. `spacing` has an entry for each axis, or one for all.
std::string field_plot(const ConstView& field, const std::vector<double>& spacing);

}  // namespace gridstride::io
