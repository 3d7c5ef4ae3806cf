#pragma once

#include <atomic>
#include <filesystem>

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

}  // namespace gridstride::io
