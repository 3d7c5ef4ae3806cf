#include "runtime/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "gridstride/error.hpp"
#include "runtime/pip_libraries.hpp"

namespace gridstride::runtime {

void* load_symbol(const char* library, const char* symbol) {
  constexpr int mode = RTLD_LAZY | RTLD_LOCAL;
  void* handle = dlopen(library, mode);
  const auto from_pip = handle == nullptr ? find_pip_library(library) : std::nullopt;
  if (from_pip && !from_pip->file.empty()) handle = dlopen(from_pip->file.c_str(), mode);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) {
    const char* const reason = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread
    const std::string remedy =
        from_pip ? fmt::format("run pip install 'gridstride[{}]'", from_pip->extra) : "install it";
    throw RunError(fmt::format("cannot load {}; {}, or add its folder to LD_LIBRARY_PATH ({})", library,
                               remedy, reason));
  }
  return address;
}

}  // namespace gridstride::runtime
