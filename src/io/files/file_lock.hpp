#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "io/files/file.hpp"
#include "io/files/temporary_file.hpp"

namespace gridstride::io {

/// Keeps other runs from a file for as long as it lives. The file itself may be replaced by renaming, or not
/// exist yet, so the lock is on a hidden file beside it. One that a killed run leaves behind locks nothing.
class FileLock {
 public:
  explicit FileLock(const std::filesystem::path& file);

  /// Where there are no locks, or no hidden file can be made, this is false.
  [[nodiscard]] bool held_by_another() const { return held_by_another_; }

 private:
  std::unique_ptr<std::FILE, CloseFile> stream_;
  /// It comes after the stream, so that the name is gone before the lock is released.
  std::optional<TemporaryFile> name_;
  bool held_by_another_ = false;
};

}  // namespace gridstride::io
