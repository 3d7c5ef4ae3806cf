/// Tables of the light that rough surfaces keep in one bounce, from which they make up for the rest.
#pragma once

#include <map>
#include <vector>

#include "render/world.hpp"

namespace gridstride::tracing {

/// Returns the table of a rough mirror.
const std::vector<Albedo>& albedo_table();

/// The tables of a scene's rough, solid glass, each with the albedos from outside and from inside. Indices
/// of refraction within about 0.5% share a table, and only the rows in use are computed.
class GlassAlbedos {
 public:
  /// Makes sure of the rows for a range of roughness, and returns the index of their table's first entry.
  std::uint32_t add(float ior, float least_roughness, float most_roughness);
  [[nodiscard]] const std::vector<Albedo>& entries() const { return entries_; }

 private:
  std::map<long, std::uint32_t> firsts_;
  std::vector<Albedo> entries_;
};

}  // namespace gridstride::tracing
