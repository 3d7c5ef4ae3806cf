/// NVIDIA's management library, read and never written. It is loaded on first use, and may be absent.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gridstride/devices.hpp"

namespace gridstride::runtime::nvml {

std::optional<std::string> driver_version();
GpuCondition condition(const std::string& pci_id);
/// That part of the condition, more quickly.
std::vector<std::string> throttling(const std::string& pci_id);

}  // namespace gridstride::runtime::nvml
