/// Keeps on disk, for later runs, the kernels that are compiled while the program runs.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gridstride::runtime {

struct SourceFile {
  const char* name;
  const char* text;
};

struct KernelSource {
  std::string_view text;
  std::span<const SourceFile> headers;
  const char* kernel_name;
};

/// A file holds the code, then its whole identity, and then a checksum. So a file that is damaged, or is from
/// another version, is just not found. Files are renamed into place, so any number of processes may share a
/// folder. Nothing here throws: a cache that cannot be used only costs time.
class KernelCache {
 public:
  /// The least recently used beyond this many are deleted.
  static constexpr std::size_t most_files = 500;

  /// The folder is the environment's GRIDSTRIDE_CACHE, or else gridstride in the user's own cache folder.
  KernelCache();
  explicit KernelCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] std::optional<std::string> find(std::string_view identity) const;
  void store(std::string_view identity, std::string_view code) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(std::string_view identity) const;
  void trim() const;

  std::filesystem::path folder_;
};

}  // namespace gridstride::runtime
