#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "gridstride/render.hpp"

namespace gridstride::io {

/// The size limit on a model, a buffer or an image.
inline constexpr std::uintmax_t max_asset_bytes = (std::uintmax_t{2} << 30U) - 1;

inline constexpr std::size_t max_instances = 1 << 24;

struct ModelCamera {
  Camera camera;
  /// The picture's width over its height, or 0 if the file gives none.
  double aspect = 0;
};

/// The contents of a model file. Its meshes and materials are in the scene, but its instances and lights are
/// not yet.
struct Model {
  std::vector<Instance> parts;
  std::vector<ModelCamera> cameras{};
  std::vector<Light> lights{};
};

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
  /// These load a file the first time that it is named, and return the cached result after that.
  int image(const std::filesystem::path& file);
  const Model& model(const std::filesystem::path& file);
  /// Returns a copy of an image with its green channel as alpha, or the image itself if it has transparency.
  int as_mask(int image);

  /// These note an unsupported feature or a missing item, for a warning once the model has been read.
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
/// These leave it to the caller to name the file in a refusal.
Model read_gltf(const std::filesystem::path& file, Assets& assets);
Model read_ply(const std::filesystem::path& file, Assets& assets);
Model read_stl(const std::filesystem::path& file, Assets& assets);

}  // namespace gridstride::io
