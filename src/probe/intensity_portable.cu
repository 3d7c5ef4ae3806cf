/// A roofline, measured: one loop over a large array, with more and more arithmetic on each element. While
/// memory sets the time the arithmetic is free, so the rate doubles with the work. Then it levels off.
#include "probe/experiments.hpp"
#include "probe/iterated.hpp"

namespace gridstride::probing {

void intensity(ExperimentContext& experiment) {
  IterationRig<float> rig(experiment, experiment.room_beyond_caches(2));
  experiment.axis("FLOP per byte");
  double bytes_a_second = 0;
  double peak = 0;
  for (int steps = 1; steps <= (experiment.card ? 1024 : 256); steps *= 2) {
    const double flops_a_byte = 2.0 * steps / (2 * sizeof(float));
    const double rate = experiment.plot("FP32", flops_a_byte, rig.rate({Operation::fused, steps}), gigaflops);
    bytes_a_second = std::max(bytes_a_second, rate / flops_a_byte);
    peak = std::max(peak, rate);
  }
  experiment.conclude("Memory sets the time below about {} operations a byte, and arithmetic above.",
                      {peak / bytes_a_second});
}

}  // namespace gridstride::probing
