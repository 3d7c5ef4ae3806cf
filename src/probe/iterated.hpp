/// An Iteration over arrays of the probe's own, checked against its closed form.
#pragma once

#include "probe/arrays.hpp"
#include "probe/iteration.hpp"
#include "runtime/threads.hpp"
#include "runtime/workspace.hpp"

namespace gridstride::probing {

/// What each value_at() becomes. It nears the map's fixed point geometrically.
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
  IterationRig(Lab& lab, std::int64_t bytes)
      : lab_(lab),
        from_(patterned<Real>(lab, bytes / std::int64_t{sizeof(Real)} / iteration_tile * iteration_tile)),
        to_(lab.context, from_.shape()) {}

  /// Operations a second.
  Sample rate(const Iteration& iteration) {
    const runtime::Workspace device(lab_.context);
    const auto work = [&] {
      device.choose([&](auto& gpu) { iterate_on_gpu(gpu, iteration, from_.data(), to_.data(), to_.size()); },
                    [&](const runtime::Resources& cpu) { on_cpu(cpu, iteration); });
    };
    const Iterated expected(iteration, std::numeric_limits<Real>::epsilon());
    return iteration.operations(to_.size()) /
           checked_time(lab_, "repeated arithmetic", to_, expected, work, expected.tolerance);
  }

 private:
  void on_cpu(const runtime::Resources& cpu, const Iteration& iteration) {
    const auto iterate = runtime::dispatch(
        cpu.instruction_set, [&]<runtime::InstructionSet set>() { return simd_entry_iterate<set, Real>; });
    runtime::share_out(cpu.threads, to_.size(), iteration_tile, [&](std::int64_t begin, std::int64_t end) {
      iterate(iteration, from_.data() + begin, to_.data() + begin, end - begin);
    });
  }

  Lab& lab_;
  Array<Real> from_;
  Array<Real> to_;
};

/// For each of two arrays: enough to give every core or multiprocessor many rounds of work.
inline std::int64_t busy_bytes(Lab& lab) {
  return lab.room_for(2, lab.card ? 128 * mib : lab.context.resources().threads * 384 * kib);
}

}  // namespace gridstride::probing
