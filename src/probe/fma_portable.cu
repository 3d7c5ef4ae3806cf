/// A fused multiply-add is one instruction and rounds once. The single rounding matters where terms cancel:
/// with x near 1, x·x − 1 depends on the digits that rounding the product throws away.
#include "probe/experiments.hpp"
#include "probe/iterated.hpp"

namespace gridstride::probing {
namespace {

constexpr Unit last_places{"ulp", 1, Better::neither};

struct SquareLessOne {
  bool fused;

  GS_INLINE static float x(std::int64_t k) { return 1 + (static_cast<float>(k + 1) * 0x1p-23F); }
  GS_INLINE float operator()(std::int64_t k) const {
    return fused ? std::fma(x(k), x(k), -1.0F) : (x(k) * x(k)) - 1;
  }
};

double worst_cancellation(ExperimentContext& experiment, bool fused) {
  Array<float> results(experiment.context, {8192});
  fill(experiment, results, SquareLessOne{fused});
  double worst = 0;
  for (std::int64_t k = 0; const float result : results.to_vector(experiment.context)) {
    const double x = SquareLessOne::x(k++);
    const double exact = (x * x) - 1;
    verify(std::isfinite(result), "x*x - 1 is not finite");
    worst = std::max(worst, std::abs(result - exact) / std::ldexp(1.0, std::ilogb(exact) - 23));
  }
  return worst;
}

}  // namespace

void fused_multiply_add(ExperimentContext& experiment) {
  if (!experiment.card && experiment.context.resources().instruction_set == runtime::InstructionSet::sse2)
    not_applicable("SSE2 has no fused multiply-add");
  IterationRig<float> rig(experiment, busy_bytes(experiment));
  const double fused = experiment.record("Fused", rig.rate({Operation::fused, 2048}), fp32_gigaflops);
  const double separate = experiment.record("Separate", rig.rate({Operation::separate, 2048}), gigaflops);
  const double once =
      experiment.record("Fused, error of x*x - 1", {worst_cancellation(experiment, true)}, last_places);
  const double twice =
      experiment.record("Separate, error of x*x - 1", {worst_cancellation(experiment, false)}, last_places);
  verify(once <= 0.5, "a fused multiply-add is not rounded once");
  experiment.conclude(
      "Fusing is {} times as fast, and near x = 1 it cuts the error of x*x - 1 from {} last places to {}.",
      {fused / separate, twice, once});
}

}  // namespace gridstride::probing
