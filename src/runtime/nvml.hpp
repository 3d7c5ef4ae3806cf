/// Read-only queries to NVIDIA's management library (NVML). It is loaded on first use, and may be absent.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridstride/devices.hpp"

namespace gridstride::runtime::nvml {

std::optional<std::string> driver_version();
GpuCondition condition(const std::string& pci_id);
/// Returns only GpuCondition::throttling, which is quicker than calling condition().
std::vector<std::string> throttling(const std::string& pci_id);

}  // namespace gridstride::runtime::nvml
