/// Queries about the machine's memory and GPUs.
#pragma once

#include "gridstride/devices.hpp"

namespace gridstride::runtime {

/// Returns the memory available without swapping, within any limit on this process or its container.
std::int64_t available_host_bytes();

/// Only a build with CUDA has these two. The first throws RunError, with the reason, if there is no GPU.
int count_gpus();
GpuInfo describe_gpu(int index);

/// These are read-only queries to NVIDIA's management library, which is loaded on first use and may be
/// absent.
namespace nvml {

std::optional<std::string> driver_version();
GpuCondition condition(const std::string& pci_id);
/// Returns only GpuCondition::throttling, which is quicker than calling condition().
std::vector<std::string> throttling(const std::string& pci_id);

}  // namespace nvml
}  // namespace gridstride::runtime
