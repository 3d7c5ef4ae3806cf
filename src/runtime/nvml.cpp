/// Toolkits need not ship nvml.h, so each call spells out its own types.

#include <array>
#include <cstdint>

#include "gridstride/error.hpp"
#include "runtime/library.hpp"
#include "runtime/machine.hpp"

namespace gridstride::runtime::nvml {
namespace {

/// Calls an NVML function, and returns whether it succeeded. An older driver may lack the function.
template <class... Arguments>
bool call(const char* function, Arguments... arguments) try {
  return reinterpret_cast<int (*)(Arguments...)>(load_symbol("libnvidia-ml.so.1", function))(arguments...) ==
         0;
} catch (const RunError&) {
  return false;
}

bool started() {
  static const bool result = call("nvmlInit_v2");
  return result;
}

/// Returns the value that an NVML function writes to its last argument, or nothing if the call fails.
template <class Result, class... Arguments>
std::optional<Result> ask(const char* function, Arguments... arguments) {
  Result result{};
  if (started() && call(function, arguments..., &result)) return result;
  return {};
}

/// Finds a card's NVML handle by its PCI id, since NVML and CUDA number cards differently.
std::optional<void*> card_at(const std::string& pci_id) {
  return ask<void*>("nvmlDeviceGetHandleByPciBusId_v2", pci_id.c_str());
}

}  // namespace

std::optional<std::string> driver_version() {
  std::array<char, 80> text{};
  if (started() && call("nvmlSystemGetDriverVersion", text.data(), unsigned{text.size()})) return text.data();
  return {};
}

GpuCondition condition(const std::string& pci_id) {
  const auto card = card_at(pci_id);
  if (!card) return {};
  constexpr int die_sensor = 0;
  constexpr int uncorrected = 1;
  constexpr int since_loading = 0;
  GpuCondition found{.free_bytes = {},
                     .celsius = ask<int>("nvmlDeviceGetTemperature", *card, die_sensor),
                     .power_limit_watts = {},
                     .pcie_generation = ask<int>("nvmlDeviceGetMaxPcieLinkGeneration", *card),
                     .pcie_max_lanes = ask<int>("nvmlDeviceGetMaxPcieLinkWidth", *card),
                     .pcie_lanes = ask<int>("nvmlDeviceGetCurrPcieLinkWidth", *card),
                     .uncorrected_errors =
                         ask<std::int64_t>("nvmlDeviceGetTotalEccErrors", *card, uncorrected, since_loading),
                     .throttling = throttling(pci_id)};
  using TotalFreeUsed = std::array<std::int64_t, 3>;
  if (const auto memory = ask<TotalFreeUsed>("nvmlDeviceGetMemoryInfo", *card))
    found.free_bytes = (*memory)[1];
  if (const auto milliwatts = ask<unsigned>("nvmlDeviceGetEnforcedPowerLimit", *card))
    found.power_limit_watts = *milliwatts / 1e3;
  return found;
}

std::vector<std::string> throttling(const std::string& pci_id) {
  const auto card = card_at(pci_id);
  if (!card) return {};
  const auto bits = ask<std::uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons", *card).value_or(0);
  std::vector<std::string> reasons;
  for (const auto& [mask, reason] : {std::pair{0x2U, "a clock setting"},
                                     {0x4U, "the power limit"},
                                     {0x8U, "a hardware slowdown"},
                                     {0x60U, "its temperature"},
                                     {0x80U, "the power supply's brake"}}) {
    if ((bits & mask) != 0) reasons.emplace_back(reason);
  }
  return reasons;
}

}  // namespace gridstride::runtime::nvml
