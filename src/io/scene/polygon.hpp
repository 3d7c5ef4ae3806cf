#pragma once

#include <vector>

#include "render/vector.hpp"

namespace gridstride::io {

/// Appends three corner indices for each triangle, with the polygon's winding. The polygon may be concave,
/// and need not be quite flat.
void triangulate(const std::vector<tracing::Exact>& corners, std::vector<std::size_t>& numbers);

}  // namespace gridstride::io
