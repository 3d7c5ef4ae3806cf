#include "io/files/temporary_file.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace gridstride::io {
namespace {

/// The command has at most a few temporary files at once. Any beyond these are left to their destructors.
// NOLINTNEXTLINE(*-non-const-global-variables): a signal handler can reach no other
std::array<std::atomic<const char*>, 16> temporary_paths;

}  // namespace

TemporaryFile::TemporaryFile(std::filesystem::path path) : path_(std::move(path)) {
  for (std::atomic<const char*>& slot : temporary_paths) {
    if (const char* free = nullptr; slot.compare_exchange_strong(free, path_.c_str())) {
      slot_ = &slot;
      return;
    }
  }
}

TemporaryFile::~TemporaryFile() {
  unlink(path_.c_str());
  if (slot_ != nullptr) *slot_ = nullptr;
}

void TemporaryFile::remove_all() {
  for (const std::atomic<const char*>& slot : temporary_paths) {
    if (const char* const path = slot) unlink(path);
  }
}

FileLock::FileLock(const std::filesystem::path& file) {
  namespace fs = std::filesystem;
  fs::path target = fs::weakly_canonical(fs::absolute(file));  // through any link
  if (!target.has_filename()) target = target.parent_path();
  const fs::path hidden = target.parent_path() / ("." + target.filename().string() + ".lock");
  while (!name_) {
    stream_.reset(std::fopen(hidden.c_str(), "ae"));
    if (!stream_) return;
    held_by_another_ = flock(fileno(stream_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (held_by_another_) return;
    // The last holder may have removed the file between our opening it and locking it.
    if (struct stat status{}; fstat(fileno(stream_.get()), &status) != 0 || status.st_nlink > 0)
      name_.emplace(hidden);
  }
}

}  // namespace gridstride::io
