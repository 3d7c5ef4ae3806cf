/// The peer on one CPU core: a path at a time.
#include <numeric>
#include <random>

#include "peers/taped_path.hpp"

namespace {

template <class Real, bool deltas>
void scalar_loop(benchmark::State& state) {
  constexpr int paths = 20'000;
  auto inputs = giles::Inputs<Real>::standard();
  benchmark::DoNotOptimize(inputs);
  std::mt19937 generator(1);  // NOLINT(*-random-generator-seed): every run times the same paths
  std::normal_distribution<Real> normal;
  auto draw = [&] { return normal(generator); };
  double price = 0;
  giles::Curve<double> sums{};
  for ([[maybe_unused]] auto iteration : state) {
    for (int path = 0; path < paths; ++path) {
      giles::Curve<Real> adjoint{};
      price += giles::taped_path<deltas>(inputs, draw, adjoint);
      for (int i = 0; deltas && i < giles::periods; ++i) sums[i] += adjoint[i];
    }
  }
  report(state, paths, price / paths, std::reduce(sums.begin(), sums.end()) / paths);
}

BENCHMARK(scalar_loop<float, false>)->Name("giles/scalar-loop/f32/none")->UseRealTime()->Iterations(1);
BENCHMARK(scalar_loop<float, true>)->Name("giles/scalar-loop/f32/delta")->UseRealTime()->Iterations(1);
BENCHMARK(scalar_loop<double, false>)->Name("giles/scalar-loop/f64/none")->UseRealTime()->Iterations(1);
BENCHMARK(scalar_loop<double, true>)->Name("giles/scalar-loop/f64/delta")->UseRealTime()->Iterations(1);

}  // namespace
