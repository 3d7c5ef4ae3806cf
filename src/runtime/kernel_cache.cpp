#include "runtime/kernel_cache.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace gridstride::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kernel_prefix = "kernel-";

std::string checksum_of(std::string_view bytes) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

fs::path default_cache_folder() {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing here sets the environment
  if (const char* own = std::getenv("GRIDSTRIDE_CACHE")) return own;
  if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches != nullptr && *caches == '/')
    return fs::path(caches) / "gridstride";
  const char* home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  return home != nullptr && *home == '/' ? fs::path(home) / ".cache" / "gridstride" : fs::path();
}

}  // namespace

KernelCache::KernelCache() : folder_(default_cache_folder()) {}

fs::path KernelCache::file_of(std::string_view identity) const {
  return folder_ / fmt::format("{}{:016x}.cubin", kernel_prefix, std::hash<std::string_view>{}(identity));
}

std::optional<std::string> KernelCache::find(std::string_view identity) const {
  const fs::path file = file_of(identity);
  // The file is code that will run, so it must be the user's own.
  struct stat status{};
  if (folder_.empty() || stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != geteuid())
    return std::nullopt;
  std::string code(status.st_size, '\0');
  std::ifstream(file, std::ios::binary).read(code.data(), std::ssize(code));
  const std::size_t ending = identity.size() + checksum_of("").size();
  if (code.size() <= ending) return std::nullopt;
  const std::string found = code.substr(code.size() - ending);
  code.resize(code.size() - ending);
  if (found != fmt::format("{}{}", identity, checksum_of(code))) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
  return code;
}

void KernelCache::store(std::string_view identity, std::string_view code) const {
  if (folder_.empty()) return;
  std::error_code error;
  fs::create_directories(folder_, error);
  std::string temporary = (folder_ / fmt::format("{}XXXXXX", kernel_prefix)).string();
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return;
  const std::string whole = fmt::format("{}{}{}", code, identity, checksum_of(code));
  const bool written = write(descriptor, whole.data(), whole.size()) == std::ssize(whole);
  if (close(descriptor) == 0 && written) fs::rename(temporary, file_of(identity), error);
  fs::remove(temporary, error);
  trim();
}

void KernelCache::trim() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code gone;
    if (entry->path().filename().string().starts_with(kernel_prefix) && entry->path().extension() == ".cubin")
      files.emplace_back(entry->last_write_time(gone), entry->path());
  }
  std::ranges::sort(files, std::greater{});
  for (std::size_t k = most_files; k < files.size(); ++k) fs::remove(files[k].second, error);
}

}  // namespace gridstride::runtime
