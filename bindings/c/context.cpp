#include <array>

#include "gridstride/streams.hpp"
#include "handles.hpp"
#include "io/text/strings.hpp"

namespace gridstride::c {
namespace {

/// Returns this thread's error text. Its size is fixed, so reporting a lack of memory allocates nothing.
auto& last_error() {
  thread_local std::array<char, 4096> text{};
  return text;
}

int failed(int status, std::string_view message) {
  last_error()[message.copy(last_error().data(), last_error().size() - 1)] = '\0';
  return status;
}

}  // namespace

int guarded(const std::function<void()>& call) noexcept {
  try {
    call();
    return GRIDSTRIDE_OK;
  } catch (const InputError& error) {
    return failed(GRIDSTRIDE_INPUT_ERROR, io::printable(error.what()));
  } catch (const std::bad_alloc&) {
    return failed(GRIDSTRIDE_RUN_ERROR, "out of memory");
  } catch (const std::exception& error) {
    return failed(GRIDSTRIDE_RUN_ERROR, error.what());
  }
}

}  // namespace gridstride::c

using namespace gridstride;
using namespace gridstride::c;

gridstride_context::gridstride_context(ContextOptions options) : options_(std::move(options)) {
  if (GRIDSTRIDE_CUDA && options_.device == "auto") {
    cpu_ = std::make_shared<Context>(Context::cpu(options_.threads));
  } else {
    static_cast<void>(context());
  }
}

std::shared_ptr<Context> gridstride_context::context() const {
  const std::scoped_lock lock(mutex_);
  if (started_) return started_;
  const runtime::DeviceGuard kept(options_.device != "cpu");
  started_ = std::make_shared<Context>(options_);
  device_ = started_->device();
  if (!has_run_short_job_ || started_->stream() == nullptr) cpu_.reset();
  return started_;
}

const std::string& gridstride_context::device() const {
  static_cast<void>(context());
  return device_;
}

bool gridstride_context::has_started() const {
  const std::scoped_lock lock(mutex_);
  return started_ != nullptr;
}

std::shared_ptr<Context> gridstride_context::for_short_jobs() const {
  const std::scoped_lock lock(mutex_);
  return cpu_;
}

const char* gridstride_version() {
  return version().data();  // NOLINT(bugprone-suspicious-stringview-data-usage): of a literal
}

const char* gridstride_last_error() {
  return last_error().data();
}

int gridstride_context_create(const char* device, int threads, gridstride_context** context) {
  return guarded([&] {
    given(context, "the place for the context") = nullptr;
    *context =
        std::make_unique<gridstride_context>(ContextOptions{device != nullptr ? device : "auto", threads})
            .release();
  });
}

void gridstride_context_destroy(gridstride_context* context) {
  const std::unique_ptr<gridstride_context> owner(context);
}

const char* gridstride_context_device(const gridstride_context* context) {
  const char* name = "";
  if (context != nullptr) guarded([&] { name = context->device().c_str(); });
  return name;
}

int gridstride_wait(gridstride_context* context) {
  if (context != nullptr && !context->has_started()) return GRIDSTRIDE_OK;
  return on_context(context, [](Context& own) { own.wait(); });
}

int gridstride_run_after(gridstride_context* context, void* stream) {
  return on_context(context, [&](Context& own) { run_after(own, stream); });
}

int gridstride_run_before(gridstride_context* context, void* stream) {
  return on_context(context, [&](Context& own) { run_before(own, stream); });
}
