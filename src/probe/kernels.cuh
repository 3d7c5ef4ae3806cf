#pragma once

#include "gridstride/device/detail/lanes.hpp"
#include "gridstride/error.hpp"
#include "probe/arrays.hpp"
#include "probe/experiments.hpp"
#include "runtime/events.hpp"

namespace gridstride::probing {

inline constexpr int block_threads = 256;
inline constexpr unsigned whole_warp = ~0U;

__device__ inline std::int64_t thread_index() {
  return (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
}
__device__ inline std::int64_t thread_count() {
  return std::int64_t{gridDim.x} * blockDim.x;
}

/// Loads a word through the L2 cache only, bypassing L1.
__device__ inline std::uint32_t load_past_first_level(const std::uint32_t* word) {
  std::uint32_t value = 0;
  asm("ld.global.cg.u32 %0, [%1];" : "=r"(value) : "l"(word));
  return value;
}

/// Reads the GPU's global timer, which all its multiprocessors share.
__device__ inline std::uint64_t nanoseconds_now() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

inline runtime::LaunchShape threads_for(std::int64_t count) {
  return {runtime::blocks_for(count, block_threads), block_threads};
}

/// Returns a grid that puts just `warps` warps, a multiple of four, on each multiprocessor.
inline runtime::LaunchShape resident_warps(const ExperimentContext& experiment, int warps) {
  return {static_cast<unsigned>(experiment.info().multiprocessors * warps / 4), 4 * warp_size};
}

/// Returns enough threads to fill the GPU, or fewer if there is no room for a 4-byte output from each.
inline std::int64_t filling_threads(ExperimentContext& experiment) {
  return experiment.room_for(1, 8 * mib) / 4;
}

template <class Kernel>
cudaFuncAttributes attributes_of(Kernel* kernel) {
  cudaFuncAttributes attributes{};
  runtime::check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)),
                 "inspecting a kernel");
  return attributes;
}

// These are for the experiments on transfers, whose data is in host memory.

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
