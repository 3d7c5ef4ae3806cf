#include "gridstride/streams.hpp"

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

void run_after(Context& context, void* stream) {
  order(context, stream, context.stream());
}

void run_before(Context& context, void* stream) {
  order(context, context.stream(), stream);
}

}  // namespace gridstride
