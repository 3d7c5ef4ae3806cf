#pragma once

#include <string>
#include <vector>

#include "gridstride/array.hpp"

namespace gridstride::io {

/// A PNG of two or more finite reals in host memory, with contours, axes and a colour bar. The last axis is
/// x, and y points up. Of three axes it shows the middle plane. The spacing has an entry for each axis, or
/// one for all.
std::string field_plot(const ConstView& given, const std::vector<double>& given_spacing);

}  // namespace gridstride::io
