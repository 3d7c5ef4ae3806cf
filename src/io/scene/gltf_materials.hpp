#pragma once

#include "io/scene/gltf_data.hpp"

namespace gridstride::io::gltf {

/// Adds a file's materials and images to the scene, each when it is first wanted.
class Materials {
 public:
  Materials(const tinygltf::Model& model, Assets& assets) : model_(model), assets_(assets) {}

  struct Added {
    int material = 0;
    /// The set of texture coordinates that it uses, or -1.
    int coordinates = -1;
  };
  /// -1 is the format's default.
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
