#include "io/files/temporary_file.hpp"

#include <unistd.h>

#include <array>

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

}  // namespace gridstride::io
