#pragma once

#include "io/scene/gltf_data.hpp"

namespace gridstride::io::gltf {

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
