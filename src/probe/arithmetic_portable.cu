/// The peak rate of each arithmetic unit, from the loop in iteration.hpp. Tensor cores reach theirs only in a
/// large product of matrices.
#include "gridstride/error.hpp"
#include "gridstride/linalg.hpp"
#include "probe/experiments.hpp"
#include "probe/iterated.hpp"

namespace gridstride::probing {
namespace {

/// Checks `square` by Freivalds' algorithm (1977): for a vector x, square · x must equal a · (a · x).
void verify_square(const std::vector<float>& a, const std::vector<float>& square, std::int64_t n) {
  const auto weight = [](std::int64_t k) { return static_cast<double>(1 + (word_at(k) >> 24U)); };
  std::vector<double> once(n);
  for (std::int64_t row = 0; row < n; ++row) {
    for (std::int64_t k = 0; k < n; ++k) once[row] += a[(row * n) + k] * weight(k);
  }
  for (std::int64_t row = 0; row < n; ++row) {
    double miss = 0;
    for (std::int64_t k = 0; k < n; ++k)
      miss += (square[(row * n) + k] * weight(k)) - (a[(row * n) + k] * once[k]);
    verify(miss == 0, "a product of matrices in TF32");
  }
}

void tensor_cores(ExperimentContext& experiment, double fp32) {
  if (experiment.info().compute_capability[0] < 8) {
    experiment.note("TF32 is not applicable: it needs compute capability 8.0.");
    return;
  }
  const std::int64_t bytes = experiment.room_for(2, 64 * mib);
  const auto n = static_cast<std::int64_t>(std::sqrt(static_cast<double>(bytes) / 4)) / 64 * 64;
  Array<float> a(experiment.context, {n, n});
  Array<float> square(experiment.context, {n, n});
  // These are integers from −4 to 3, which TF32 holds exactly.
  const auto small_whole = [] GRIDSTRIDE_HOST_DEVICE(std::int64_t k) {
    return static_cast<float>(word_at(k) >> 29U) - 4;
  };
  fill(experiment, a, small_whole);
  const auto multiply = [&] { gemm(experiment.context, a, a, square, {.tf32 = true}); };
  try {
    multiply();
  } catch (const RunError& error) {
    experiment.note(phrase("TF32 was left out, since cuBLAS did not start: {}.", {error.what()}));
    return;
  }
  poison(experiment, square);
  const Sample rate = 2 * n * n * n / experiment.time(multiply);
  verify_square(a.to_vector(experiment.context), square.to_vector(experiment.context), n);
  experiment.record("TF32, in a matrix product", rate, gigaflops, experiment.info().theoretical.tf32);
  experiment.conclude("Tensor cores multiply matrices {} times as fast as FP32 can.", {rate.median / fp32});
}

}  // namespace

Rates arithmetic_ceilings(ExperimentContext& experiment) {
  const std::int64_t bytes = busy_bytes(experiment);
  const auto measure = [&](const char* label, const Sample& rate, Unit unit, double Rates::* peak) {
    unit.peak = peak;
    experiment.record(label, rate, unit);
    return rate.median;
  };
  Rates rates;
  rates.fp32 = measure("FP32", IterationRig<float>(experiment, bytes).rate({Operation::fused, 4096}),
                       gigaflops, &Rates::fp32);
  rates.fp64 = measure("FP64", IterationRig<double>(experiment, bytes).rate({Operation::fused, 2048}),
                       gigaflops, &Rates::fp64);
  IterationRig<float>(experiment, bytes)
      .rate({Operation::exponential, 3});  // a check: long runs forget the input
  rates.special = measure("Exponentials in f32",
                          IterationRig<float>(experiment, bytes).rate({Operation::exponential, 512}),
                          billions, &Rates::special);
  return rates;
}

void arithmetic(ExperimentContext& experiment) {
  const Rates rates = arithmetic_ceilings(experiment);
  experiment.conclude("FP64 costs {} times as much as FP32, and an exponential as much as {} multiply-adds.",
                      {rates.fp32 / rates.fp64, rates.fp32 / 2 / rates.special});
  if (experiment.card) tensor_cores(experiment, rates.fp32);
}

}  // namespace gridstride::probing
