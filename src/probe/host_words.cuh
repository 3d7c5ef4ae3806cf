/// The probe's data in host memory, for the experiments on transfers.
#pragma once

#include "probe/kernels.cuh"

namespace gridstride::probing {

inline void write_words(std::uint32_t* host, std::int64_t count) {
  for (std::int64_t k = 0; k < count; ++k) host[k] = word_at(k);
}

inline void verify_words(const std::string& what, const std::uint32_t* host, std::int64_t count) {
  std::uint32_t misses = 0;
  for (std::int64_t k = 0; k < count; ++k) misses |= host[k] ^ word_at(k);
  verify(misses == 0, what);
}

/// Returns the bytes per second that the GPU's PCI Express link carries each way, after 128b/130b encoding.
inline std::optional<double> link_rate(const ExperimentContext& experiment) {
  const GpuCondition& card = experiment.info().condition;
  if (!card.pcie_generation || !card.pcie_lanes || *card.pcie_generation < 3) return {};
  return std::ldexp(1e9 * 128 / 130, *card.pcie_generation - 3) * *card.pcie_lanes;
}

}  // namespace gridstride::probing
