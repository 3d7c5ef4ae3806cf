/// Cleans OBJ and MTL text for tinyobjloader, which silently reads a bad number as 0 and drops a polygon with
/// a bad index. It also cannot handle trailing comments, continued lines or names with spaces.
#pragma once

#include <string>
#include <vector>

#include "io/scene/assets.hpp"

namespace gridstride::io {

struct ObjText {
  std::string text;
  /// The argument of each `mtllib` line. In `text`, one placeholder line at the top replaces them all.
  std::vector<std::string> libraries;
  /// The number of corners of each face, which tinyobjloader counts only to 255.
  std::vector<std::size_t> face_sizes{};
};

/// These refuse a bad statement with a message that gives its file and line.
ObjText clean_obj(const std::filesystem::path& file, Assets& assets);
std::string clean_mtl(const std::filesystem::path& file, Assets& assets);

}  // namespace gridstride::io
