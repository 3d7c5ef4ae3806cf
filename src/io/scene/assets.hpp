/// What the readers of models share.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "gridstride/render.hpp"

namespace gridstride::io {

/// The limit on a model, a buffer or an image.
inline constexpr std::uintmax_t max_asset_bytes = (std::uintmax_t{2} << 30U) - 1;

inline constexpr std::size_t max_instances = 1 << 24;

struct ModelCamera {
  Camera camera;
  /// Width over height, or 0.
  double aspect = 0;
};

/// A file's parts, whose meshes and materials are in the scene, but not yet in sight.
struct Model {
  std::vector<Instance> parts;
  std::vector<ModelCamera> cameras{};
};

/// A scene as it is read.
class Assets {
 public:
  Scene scene;
  /// Every file that the scene and its models name.
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> warnings;

  /// These check what they add, and return its index.
  int add(Mesh mesh);
  int add(const Material& material);
  int add(Image image);

  std::string read(const std::filesystem::path& file);
  /// Each file is read once.
  int image(const std::filesystem::path& file);
  const Model& model(const std::filesystem::path& file);
  /// A copy whose alpha is its green, unless it has an alpha of its own.
  int as_mask(int image);

  /// Both are listed in a warning when the model has been read.
  void ignore(std::string_view feature) { ignored_.emplace(feature); }
  void miss(std::string_view what) { missing_.emplace(what); }

 private:
  std::map<std::filesystem::path, int> images_;
  std::map<int, int> masks_;
  std::map<std::filesystem::path, Model> models_;
  std::set<std::string, std::less<>> ignored_;
  std::set<std::string, std::less<>> missing_;
};

Model read_obj(const std::filesystem::path& file, Assets& assets);
Model read_gltf(const std::filesystem::path& file, Assets& assets);

}  // namespace gridstride::io
