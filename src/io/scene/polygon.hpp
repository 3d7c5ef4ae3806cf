#pragma once

#include <vector>

#include "render/vector.hpp"

namespace gridstride::io {

/// Appends three of the corners' numbers for each triangle, turning as the polygon does. It may be concave,
/// and need not be quite flat.
void triangulate(const std::vector<tracing::Exact>& corners, std::vector<std::size_t>& numbers);

}  // namespace gridstride::io
