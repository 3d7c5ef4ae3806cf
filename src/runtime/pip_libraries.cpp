#include "runtime/pip_libraries.hpp"

#include <algorithm>
#include <array>

namespace gridstride::runtime {
namespace {

struct PipPlace {
  std::string_view stem;
  std::string_view extra;
  std::string_view folder;
  /// How the file's name starts, if it is not the soname.
  std::string_view renamed{};
};

constexpr std::array pip_places{
    PipPlace{"libcufft.", "cuda", "nvidia/cu13/lib"},
    PipPlace{"libnvrtc.", "cuda", "nvidia/cu13/lib"},
    PipPlace{"libcublas.", "cuda-linalg", "nvidia/cu13/lib"},
    PipPlace{"libcusolver.", "cuda-linalg", "nvidia/cu13/lib"},
    PipPlace{"libcusparse.", "cuda-linalg", "nvidia/cu13/lib"},
    PipPlace{"libnetcdf.", "netcdf", "netcdf4.libs", "libnetcdf-"},
};

std::vector<std::filesystem::path>& python_path() {
  static std::vector<std::filesystem::path> folders;
  return folders;
}

}  // namespace

void set_python_path(std::vector<std::filesystem::path> folders) {
  python_path() = std::move(folders);
}

std::optional<PipLibrary> find_pip_library(std::string_view soname) {
  const auto* const place =
      std::ranges::find_if(pip_places, [&](const PipPlace& each) { return soname.starts_with(each.stem); });
  if (python_path().empty() || place == pip_places.end()) return {};
  for (const std::filesystem::path& root : python_path()) {
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(root / place->folder, absent)) {
      if (entry.path().filename().string().starts_with(place->renamed.empty() ? soname : place->renamed))
        return PipLibrary{place->extra, entry.path()};
    }
  }
  return PipLibrary{place->extra, {}};
}

}  // namespace gridstride::runtime
