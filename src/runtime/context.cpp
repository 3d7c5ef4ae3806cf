#include "gridstride/context.hpp"

#include <omp.h>

#include <charconv>

#include "core/require.hpp"
#include "runtime/resources.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif

namespace gridstride {
namespace {

constexpr int max_threads = 4096;

/// The index in "gpu" or "gpu:N".
int gpu_index(std::string_view device) {
  if (device == "gpu") return 0;
  int index = -1;
  if (device.starts_with("gpu:")) {
    const char* end = device.data() + device.size();
    if (std::from_chars(device.data() + 4, end, index).ptr != end) index = -1;
  }
  require(index >= 0, "unknown device '{}': use auto, cpu, gpu or gpu:N", device);
  return index;
}

std::shared_ptr<runtime::Gpu> open_gpu(std::string_view device) {
  if (device == "cpu") return nullptr;
#if GRIDSTRIDE_CUDA
  if (device == "auto") return runtime::Gpu::first_usable();
  return std::make_shared<runtime::Gpu>(gpu_index(device));
#else
  if (device == "auto") return nullptr;
  throw RunError(fmt::format("cannot use GPU {}: this gridstride was built without CUDA", gpu_index(device)));
#endif
}

}  // namespace

std::string_view version() {
  return GRIDSTRIDE_VERSION;
}

Context::Context(const ContextOptions& options) : resources_(std::make_unique<runtime::Resources>()) {
  require(options.threads >= 0 && options.threads <= max_threads,
          "threads is {}; it must be from 1 to {}, or 0 for one a core", options.threads, max_threads);
  resources_->threads = options.threads > 0 ? options.threads : omp_get_max_threads();
  resources_->instruction_set = runtime::choose_instruction_set(options.instruction_set);
  resources_->gpu = open_gpu(options.device);
}

Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Context Context::best() {
  return Context(ContextOptions{});
}

Context Context::cpu(int threads) {
  return Context({.device = "cpu", .threads = threads});
}

Context Context::gpu(int index) {
  return Context({.device = fmt::format("gpu:{}", index)});
}

std::string Context::device() const {
#if GRIDSTRIDE_CUDA
  if (resources_->gpu) return fmt::format("gpu:{}", resources_->gpu->index());
#endif
  return "cpu";
}

// NOLINTBEGIN(*-convert-member-functions-to-static,*-make-member-function-const): only without CUDA
void Context::wait() {
#if GRIDSTRIDE_CUDA
  if (resources_->gpu) resources_->gpu->wait();
#endif
}

void* Context::stream() const {
#if GRIDSTRIDE_CUDA
  if (resources_->gpu) return resources_->gpu->stream();
#endif
  return nullptr;
}
// NOLINTEND(*-convert-member-functions-to-static,*-make-member-function-const)

std::string Context::description() const {
#if GRIDSTRIDE_CUDA
  if (resources_->gpu) return resources_->gpu->name();
#endif
  return fmt::format("{}, {} thread{}", name(resources_->instruction_set), resources_->threads,
                     resources_->threads == 1 ? "" : "s");
}

}  // namespace gridstride
