/// Kernels on different streams may run side by side. But the default stream takes turns with every ordinary
/// stream, unless that was made non-blocking. An event orders just what is asked for.
#include "probe/kernels.cuh"

namespace gridstride::probing {
namespace {

using Span = std::array<std::uint64_t, 2>;
constexpr int busy_microseconds = 500;

__global__ void stay_busy(Span* span) {
  const std::uint64_t start = nanoseconds_now();
  while (nanoseconds_now() < start + (1000 * busy_microseconds)) {
  }
  *span = {start, nanoseconds_now()};
}

void wait_for(cudaStream_t stream) {
  runtime::check(cudaStreamSynchronize(stream), "running a kernel");
}

}  // namespace

void streams(ExperimentContext& experiment) {
  const auto ordinary = runtime::make_stream(cudaStreamDefault);
  const auto first = runtime::make_stream(cudaStreamNonBlocking);
  const auto second = runtime::make_stream(cudaStreamNonBlocking);
  Array<Span> spans(experiment.context, {2});
  runtime::Event event;
  const auto start = [&](int kernel, cudaStream_t stream) {
    runtime::launch_on(stream, {}, stay_busy, {1, 1}, spans.data() + kernel);
  };
  const auto settle = [&] {
    for (cudaStream_t stream : {ordinary.get(), first.get(), second.get(), cudaStreamLegacy})
      wait_for(stream);
  };
  const auto reset = [&] {
    settle();
    experiment.gpu().zero(spans.data(), 2);
  };
  const auto measure = [&](const char* label, bool in_order, const ExperimentContext::Work& work) {
    const Sample seconds = experiment.wall_time(work, reset);
    settle();
    const std::vector<Span> ran = spans.to_vector(experiment.context);
    verify(ran[0][1] > 0 && ran[1][1] > 0 && (!in_order || ran[1][0] >= ran[0][1]), label);
    return experiment.record(label, seconds, microseconds);
  };
  const auto on_two = [&](cudaStream_t one, cudaStream_t other, bool with_event) {
    return [&, one, other, with_event] {
      start(0, one);
      if (with_event) {
        event.record(one);
        event.hold(other);
      }
      start(1, other);
      wait_for(one);
      wait_for(other);
    };
  };
  const double turns =
      measure("An ordinary stream and the default", true, on_two(ordinary.get(), cudaStreamLegacy, false));
  const double beside =
      measure("A non-blocking stream and the default", false, on_two(first.get(), cudaStreamLegacy, false));
  measure("Two streams, joined by an event", true, on_two(first.get(), second.get(), true));
  measure("One stream; the host waits for it", true, on_two(first.get(), first.get(), false));
  measure("One stream; the host waits for an event between", true, [&] {
    start(0, first.get());
    event.record(first.get());
    start(1, first.get());
    event.wait();
  });
  experiment.conclude(
      "Two kernels of {} us take {} when one is on the default stream, and {} if the other's stream is "
      "non-blocking.",
      {busy_microseconds, turns, beside});
}

}  // namespace gridstride::probing
