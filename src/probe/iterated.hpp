/// Runs an Iteration over test arrays, and checks it against its closed form.
#pragma once

#include "probe/arrays.hpp"
#include "probe/iteration.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::probing {

/// The expected result for each value_at(k), which approaches the map's fixed point geometrically.
struct Iterated {
  explicit Iterated(const Iteration& iteration, double epsilon = 0x1p-23)
      : exponentials(iteration.operation == Operation::exponential ? std::min(iteration.steps, 24) : 0),
        remaining(std::pow(static_cast<double>(Iteration::a), iteration.steps)),
        // Each step rounds once or twice, and older errors shrink with the rest.
        tolerance(2 * epsilon * (exponentials > 0 ? 4 : std::min(iteration.steps + 2, 4096))) {}

  GS_INLINE double operator()(std::int64_t k) const {
    constexpr double limit = Iteration::b / (1.0 - Iteration::a);
    double x = value_at(k);
    for (int step = 0; step < exponentials; ++step) x = std::exp2(-x);
    return exponentials > 0 ? x : limit + ((x - limit) * remaining);
  }

  int exponentials;
  double remaining;
  double tolerance;
};

template <class Real>
class IterationRig {
 public:
  IterationRig(ExperimentContext& experiment, std::int64_t bytes)
      : experiment_(experiment),
        from_(patterned<Real>(experiment,
                              bytes / std::int64_t{sizeof(Real)} / iteration_tile * iteration_tile)),
        to_(experiment.context, from_.shape()) {}

  /// Returns the measured operations per second.
  Sample rate(const Iteration& iteration) {
    const runtime::Workspace device(experiment_.context);
    const auto work = [&] {
      device.choose([&](auto& gpu) { iterate_on_gpu(gpu, iteration, from_.data(), to_.data(), to_.size()); },
                    [&](const runtime::Resources& cpu) { on_cpu(cpu, iteration); });
    };
    const Iterated expected(iteration, std::numeric_limits<Real>::epsilon());
    return iteration.operations(to_.size()) /
           checked_time(experiment_, "repeated arithmetic", to_, expected, work, expected.tolerance);
  }

 private:
  void on_cpu(const runtime::Resources& cpu, const Iteration& iteration) {
    const auto iterate = runtime::dispatch(
        cpu.instruction_set, [&]<runtime::InstructionSet set>() { return simd_entry_iterate<set, Real>; });
    runtime::share_out(cpu.threads, to_.size(), iteration_tile, [&](std::int64_t begin, std::int64_t end) {
      iterate(iteration, from_.data() + begin, to_.data() + begin, end - begin);
    });
  }

  ExperimentContext& experiment_;
  Array<Real> from_;
  Array<Real> to_;
};

/// Returns a size for each of two arrays that gives every core or multiprocessor many rounds of work.
inline std::int64_t busy_bytes(ExperimentContext& experiment) {
  return experiment.room_for(
      2, experiment.card ? 128 * mib : experiment.context.resources().threads * 384 * kib);
}

}  // namespace gridstride::probing
