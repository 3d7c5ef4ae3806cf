#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace gridstride::testing {

/// A temporary folder that is removed with its files.
class Folder {
 public:
  Folder() : path_((std::filesystem::temp_directory_path() / "gridstride-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] std::filesystem::path path() const { return path_; }

  // NOLINTNEXTLINE(modernize-use-nodiscard): a job names its other files itself
  std::filesystem::path write(std::string_view name, std::string_view content) const {
    std::ofstream(path() / name, std::ios::binary) << content;
    return path() / name;
  }

 private:
  std::string path_;
};

}  // namespace gridstride::testing
