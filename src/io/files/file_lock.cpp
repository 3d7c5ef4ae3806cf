#include "io/files/file_lock.hpp"

#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

namespace gridstride::io {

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
