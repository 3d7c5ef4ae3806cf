#pragma once

#include "io/files/source.hpp"
#include "io/scene/assets.hpp"
#include "io/scene/image_file.hpp"

namespace gridstride::io {

struct RenderJob {
  Assets assets;
  RenderOptions options;
  Display display;
};

struct SceneOverrides {
  /// The index of a camera among those of the scene's glTF models, from 0.
  std::optional<std::size_t> camera{};
  /// The sky: "none", a colour as "R,G,B" or one number, or an image file.
  std::optional<std::string> sky{};
  /// "1" or "2", in place of the scene's `lamp_sides`.
  std::optional<std::string> lamp_sides{};
};

/// Reads a TOML scene or a bare model. The changes in `source` may give a model any of a scene's tables.
RenderJob read_render_job(const JobSource& source, const SceneOverrides& overrides = {});

/// Returns what is doubtful about a picture. Under MPI it is for rank 0.
std::vector<std::string> picture_warnings(const Scene& scene, const RenderResult& result);

/// Sets the width and height from text such as "800x600".
void read_size(std::string_view text, RenderOptions& options);

}  // namespace gridstride::io
