/// The shared libraries that the extras of the Python package install.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace gridstride::runtime {

struct PipLibrary {
  /// The extra in pyproject.toml that brings the library.
  std::string_view extra;
  /// This is empty if the extra is not installed.
  std::filesystem::path file;
};

/// The Python module calls this with `sys.path`, before any library is loaded.
void set_python_path(std::vector<std::filesystem::path> folders);

/// Returns nothing outside Python, or if no extra has the library.
std::optional<PipLibrary> find_pip_library(std::string_view soname);

}  // namespace gridstride::runtime
