#include "runtime/host_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace gridstride::runtime {

std::int64_t available_host_bytes() {
  std::int64_t bytes = INT64_MAX;
  std::ifstream system("/proc/meminfo");
  for (std::string word; system >> word;) {
    if (std::int64_t kib = 0; word == "MemAvailable:" && system >> kib) bytes = 1024 * kib;
  }
  if (std::int64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    bytes = std::min(bytes, limit);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    bytes = std::min(bytes, static_cast<std::int64_t>(limit.rlim_cur));
  return bytes;
}

}  // namespace gridstride::runtime
