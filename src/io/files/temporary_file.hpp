#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>

#include "io/files/file.hpp"

namespace gridstride::io {

/// The name of a file that must not outlast the process, such as a draft or a lock. The destructor removes
/// the file, and a signal handler can remove all such files.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::filesystem::path path);
  ~TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// A process calls this when it is about to end. It is safe in a signal handler.
  static void remove_all();

 private:
  std::filesystem::path path_;
  std::atomic<const char*>* slot_ = nullptr;
};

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
