#pragma once

#include <toml++/toml.h>

#include "io/files/source.hpp"

namespace gridstride::io {

/// A job's tables. Values that came from its changes have no line.
struct JobDocument {
  explicit JobDocument(JobSource given);

  JobSource source;
  /// The file's.
  std::string text;
  toml::table top;
};

}  // namespace gridstride::io
