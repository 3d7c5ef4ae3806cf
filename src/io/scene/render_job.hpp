#pragma once

#include "io/scene/assets.hpp"
#include "io/scene/image_file.hpp"
#include "io/source.hpp"

namespace gridstride::io {

struct RenderJob {
  Assets assets;
  RenderOptions options;
  Display display;
};

/// What flags may set in place of the scene's own.
struct SceneOverrides {
  /// Among those of its glTF models, from 0.
  std::optional<std::size_t> camera{};
  /// "none", a colour as "R,G,B" or one number, or an image file.
  std::optional<std::string> sky{};
};

/// A TOML scene, or a bare model. Changes to a model may give it [camera], [sky] and [image].
RenderJob read_render_job(const JobSource& source, const SceneOverrides& overrides = {});

/// "WxH".
void read_size(std::string_view text, RenderOptions& options);

}  // namespace gridstride::io
