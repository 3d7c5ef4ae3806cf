#include "gridstride/context.hpp"

#include <fmt/format.h>

#include "gridstride/streams.hpp"
#include "runtime/placement.hpp"
#include "runtime/ranks.hpp"
#include "runtime/resources.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/events.hpp"
#endif

namespace gridstride {
namespace {

void order([[maybe_unused]] Context& context, [[maybe_unused]] void* first, [[maybe_unused]] void* second) {
#if GRIDSTRIDE_CUDA
  struct Handover : runtime::Event {
    explicit Handover(const runtime::Gpu& /*gpu*/) {}
  };
  if (const auto& gpu = context.resources().gpu) {
    gpu->select();
    auto& event = gpu->attached<Handover>();
    event.record(static_cast<cudaStream_t>(first));
    event.hold(static_cast<cudaStream_t>(second));
  }
#endif
}

}  // namespace

std::string_view version() {
  return GRIDSTRIDE_VERSION;
}

Context::Context(const ContextOptions& options) : resources_(std::make_unique<runtime::Resources>()) {
  runtime::place(*this, options);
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
  std::string list;
  for ([[maybe_unused]] const Context& member :
       resources_->thread_ranks.empty() ? std::span(this, 1) : resources_->thread_ranks) {
    if (!list.empty()) list += ',';
#if GRIDSTRIDE_CUDA
    if (const auto& gpu = member.resources_->gpu) {
      list += fmt::format("{}{}", list.empty() ? "gpu:" : "", gpu->index());
      continue;
    }
#endif
    list += "cpu";
  }
  return list;
}

int Context::ranks() const {
  return resources_->thread_ranks.empty() ? resources_->ranks->count()
                                          : static_cast<int>(resources_->thread_ranks.size());
}

int Context::rank() const {
  return resources_->ranks->rank();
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
  const runtime::Resources& own =
      resources_->thread_ranks.empty() ? *resources_ : *resources_->thread_ranks[0].resources_;
#if GRIDSTRIDE_CUDA
  if (own.gpu)
    return (ranks() > 1 ? fmt::format("{} ranks on {} x ", ranks(), own.cards) : "") + own.gpu->name();
#endif
  return fmt::format("{}, {}{} thread{}", name(own.instruction_set),
                     ranks() > 1 ? fmt::format("{} ranks of ", ranks()) : "", own.threads,
                     own.threads == 1 ? "" : "s");
}

void run_after(Context& context, void* stream) {
  order(context, stream, context.stream());
}

void run_before(Context& context, void* stream) {
  order(context, context.stream(), stream);
}

}  // namespace gridstride
