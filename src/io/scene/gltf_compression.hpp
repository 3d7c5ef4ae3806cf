/// glTF's KHR_draco_mesh_compression and EXT_meshopt_compression. tinygltf calls such a file invalid, since
/// it has accessors and buffers without data. So those are hidden from the parser, and filled in afterwards.
#pragma once

#include <optional>

#include "io/scene/gltf_data.hpp"
#include "io/text/json.hpp"

namespace gridstride::io::gltf {

class Compression {
 public:
  /// Notes what is compressed in a file's JSON, and returns JSON that tinygltf accepts. It returns nothing if
  /// the text will do as it is.
  std::optional<std::string> hide(std::string_view text);
  /// Decodes all of that into new buffers, after which the model reads like any other.
  void restore(tinygltf::Model& model);

 private:
  struct DracoPrimitive {
    std::size_t mesh;
    std::size_t primitive;
    int view;
    /// The accessor that describes its indices, or -1.
    int indices;
    /// Draco's unique id for each of glTF's attributes.
    std::map<std::string, std::uint32_t> attributes;
  };

  void hide_meshopt(Json& document);
  void hide_draco(Json& document);
  void restore_view(tinygltf::Model& model, int view, const Json& coding);
  /// Returns the accessors of the decoded attributes, with that of the indices under an empty name.
  std::map<std::string, int> decode_draco(tinygltf::Model& model, const DracoPrimitive& given);
  /// Adds a buffer of zeros, and returns a view of all of it.
  tinygltf::BufferView new_view(tinygltf::Model& model, std::uint64_t size);
  template <class T>
  int new_accessor(tinygltf::Model& model, const std::vector<T>& values, int type);

  std::map<int, Json> meshopt_views_;
  std::vector<DracoPrimitive> draco_primitives_;
  std::uint64_t decoded_bytes_ = 0;
};

}  // namespace gridstride::io::gltf
