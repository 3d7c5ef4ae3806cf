/// OBJ and MTL text, made fit for tinyobjloader. That reads a bad number as 0 and drops a polygon with a bad
/// index, without a word; and it knows no comments after a statement, continued lines or names with spaces.
#pragma once

#include <string>
#include <vector>

#include "io/scene/assets.hpp"

namespace gridstride::io {

struct ObjText {
  std::string text;
  /// What follows each `mtllib`. One of those with no name of its own takes their place, at the top.
  std::vector<std::string> libraries;
  /// The corners of each face, which the library counts only to 255.
  std::vector<std::size_t> face_sizes{};
};

/// Each refuses a bad statement by its file and line.
ObjText clean_obj(const std::filesystem::path& file, Assets& assets);
std::string clean_mtl(const std::filesystem::path& file, Assets& assets);

}  // namespace gridstride::io
