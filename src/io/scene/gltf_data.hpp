/// Checked access to a glTF file's data. tinygltf checks few of its indices and none of its offsets, so all
/// access goes through these functions.
#pragma once

#include <tiny_gltf.h>

#include <unordered_map>

#include "core/require.hpp"
#include "io/scene/assets.hpp"

namespace gridstride::io::gltf {

/// Parses a .gltf or .glb file. It decodes compressed meshes, and leaves images undecoded.
tinygltf::Model parse(const std::filesystem::path& file, Assets& assets);

template <class T>
const T& item(const std::vector<T>& list, int index, std::string_view what) {
  require(index >= 0 && index < std::ssize(list), "it refers to {} {}, and has {}", what, index, list.size());
  return list[index];
}

std::string_view bytes_of_view(const tinygltf::Model& model, int view);

class Accessor {
 public:
  /// Refuses an accessor that has fewer than `least_components` components.
  Accessor(const tinygltf::Model& model, int index, int least_components);

  [[nodiscard]] std::size_t size() const { return given_.count; }
  double operator()(std::size_t element, int component = 0) const;

 private:
  const tinygltf::Accessor& given_;
  std::string_view bytes_;
  std::size_t stride_ = 0;
  /// For a sparse accessor, the address of each replacement value, by element index.
  std::unordered_map<std::size_t, const char*> replaced_;
};

/// Adds a file's materials and images to the scene, each when it is first wanted.
class Materials {
 public:
  Materials(const tinygltf::Model& model, Assets& assets) : model_(model), assets_(assets) {}

  struct Added {
    int material = 0;
    /// The index of the set of texture coordinates that the material uses, or -1 for none.
    int coordinates = -1;
  };
  /// Adds the material `index`, where -1 stands for glTF's default material.
  Added operator()(int index);

 private:
  Material converted(const tinygltf::Material& given, int& coordinates);
  template <class Info>
  std::optional<Texture> texture(const Info& info, int& coordinates);
  std::optional<int> image(int index);

  const tinygltf::Model& model_;
  Assets& assets_;
  std::map<int, Added> materials_;
  std::map<int, std::optional<int>> images_;
};

}  // namespace gridstride::io::gltf
