#include "runtime/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "gridstride/error.hpp"

namespace gridstride::runtime {

void* load_symbol(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) {
    throw RunError(fmt::format("cannot load {}; install it, or add its folder to LD_LIBRARY_PATH ({})",
                               library,
                               dlerror()));  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
  }
  return address;
}

}  // namespace gridstride::runtime
