/// Input from files, or from a program's memory in their place.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gridstride/array.hpp"
#include "gridstride/file_layout.hpp"

namespace gridstride::io {

/// An axis of a NetCDF variable, or of a labelled array.
struct Dimension {
  std::string name;
  /// The values of its coordinate variable, if it has one. Those that are rounded to f32 from even steps are
  /// made even again.
  std::vector<double> coordinates;
  /// What was subtracted from them, if they are integers too large for f64.
  double origin = 0;
};

/// A file, unless it has a text or an array. Its name is then only for messages.
struct Source {
  Source(std::filesystem::path name = {}, FileLayout layout = {})
      : name(std::move(name)), layout(std::move(layout)) {}

  std::filesystem::path name;
  /// A program wrote it, so its decimal mark is a point and no row is a comment.
  std::optional<std::string> text;
  std::optional<ConstView> array;
  std::vector<Dimension> dimensions;
  FileLayout layout;
};

/// Adds it to the files that a run has read.
inline Source noted(Source source, std::vector<std::filesystem::path>& files) {
  files.push_back(source.name);
  return source;
}

struct JobSource {
  JobSource(std::optional<std::filesystem::path> file = {}) : file(std::move(file)) {}

  std::optional<std::filesystem::path> file;
  /// Each is TOML or a JSON object, laid over what came before. A JSON null removes a key. Their paths are
  /// relative to the working folder.
  std::vector<std::string> changes;
  /// By the name that the job gives in place of a file's.
  std::map<std::string, Source> attached;
  /// Reading a job calibrates its model, on this many threads, or for 0 on one a core.
  int threads = 0;

  [[nodiscard]] std::filesystem::path name() const { return file.value_or("job"); }
};

}  // namespace gridstride::io
