/// Readers of the tables of a TOML scene that stand by themselves.
#pragma once

#include "io/jobs/toml_table.hpp"
#include "io/scene/assets.hpp"

namespace gridstride::io {

/// Reads three numbers, if the key is present. If `one_for_all` is set, one number may stand for all three.
template <class Real>
void read_triple(const TomlTable& section, std::string_view key, std::array<Real, 3>& target,
                 bool one_for_all = std::is_same_v<Real, float>) {
  if (!section.has(key)) return;
  const std::vector<double> values = section.numbers(key);
  require(values.size() == 3 || (one_for_all && values.size() == 1), "{}: {} must be a list of three numbers",
          section.place(key), key);
  for (std::size_t k = 0; k < 3; ++k) target[k] = static_cast<Real>(values[k % values.size()]);
}

/// Reads a transform that scales, then rotates about x, y and z, and then translates.
Transform read_transform(const TomlTable& section);
Camera read_camera(const TomlTable& section);
Sky read_sky(const TomlTable& section, Assets& assets);
Light read_light(const TomlTable& section);
/// Reads a mesh that is given by its `vertices` and `triangles`.
Mesh read_listed_mesh(const TomlTable& section);

}  // namespace gridstride::io
