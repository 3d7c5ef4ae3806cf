/// Times whole calls of integrate() on the quarter circle.
#include <cstdint>

#include "gridstride/device/integrate.hpp"
#include "report.hpp"

namespace {

using namespace gridstride;

struct Inside {
  GRIDSTRIDE_HOST_DEVICE double operator()(Uniform<2> p) const {
    return (p[0] * p[0]) + (p[1] * p[1]) < 1 ? 4 : 0;
  }
};

void time_pi(benchmark::State& state, const ContextOptions& options, std::int64_t samples) try {
  Context context(options);
  Integral pi = integrate<Uniform<2>>(context, Inside{}, {.samples = samples});
  for ([[maybe_unused]] auto iteration : state)
    pi = integrate<Uniform<2>>(context, Inside{}, {.samples = samples});
  report(state, samples, pi.value, 0);
} catch (const RunError& error) {
  state.SkipWithError(error.what());
}

BENCHMARK_CAPTURE(time_pi, gpu, {.device = "gpu"}, std::int64_t{1} << 35U)
    ->Name("pi/gpu/f32/none")
    ->UseRealTime()
    ->Iterations(3);
BENCHMARK_CAPTURE(time_pi, avx2, ContextOptions{"cpu", 1, "avx2"}, 1 << 26)
    ->Name("pi/avx2/f32/none")
    ->UseRealTime()
    ->Iterations(1);

}  // namespace
