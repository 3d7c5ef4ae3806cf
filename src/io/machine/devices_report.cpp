#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/figures.hpp"
#include "io/machine/machine_report.hpp"
#include "io/text/csv.hpp"
#include "io/text/json.hpp"

namespace gridstride::io {
namespace {

std::string bytes_text(std::int64_t bytes) {
  return size_text(static_cast<double>(bytes));
}

Json gpu_json(const GpuInfo& gpu) {
  const GpuCondition& now = gpu.condition;
  return {{"index", gpu.index},
          {"name", gpu.name},
          {"pci_id", gpu.pci_id},
          {"compute_capability", fmt::to_string(fmt::join(gpu.compute_capability, "."))},
          {"compute_mode", gpu.compute_mode},
          {"ecc", gpu.ecc},
          {"memory_bytes", gpu.memory_bytes},
          {"l2_bytes", gpu.l2_bytes},
          {"multiprocessors", gpu.multiprocessors},
          {"clock_hz", gpu.clock_hz},
          {"memory_clock_hz", gpu.memory_clock_hz},
          {"memory_bus_bits", gpu.memory_bus_bits},
          {"copy_engines", gpu.copy_engines},
          {"limits",
           {{"threads_per_block", gpu.threads_per_block},
            {"threads_per_multiprocessor", gpu.threads_per_multiprocessor},
            {"registers_per_multiprocessor", gpu.registers_per_multiprocessor},
            {"shared_bytes_per_block", gpu.shared_bytes_per_block},
            {"shared_bytes_per_multiprocessor", gpu.shared_bytes_per_multiprocessor},
            {"constant_bytes", gpu.constant_bytes},
            {"block", gpu.block_limit},
            {"grid", gpu.grid_limit}}},
          {"theoretical", to_json(gpu.theoretical)},
          {"peers", gpu.peers},
          {"condition",
           {{"free_bytes", or_null(now.free_bytes)},
            {"celsius", or_null(now.celsius)},
            {"power_limit_watts", or_null(now.power_limit_watts)},
            {"pcie_generation", or_null(now.pcie_generation)},
            {"pcie_max_lanes", or_null(now.pcie_max_lanes)},
            {"pcie_lanes", or_null(now.pcie_lanes)},
            {"uncorrected_errors", or_null(now.uncorrected_errors)},
            {"throttling", now.throttling}}}};
}

Json devices_json(const Devices& devices) {
  Json gpus = Json::array();
  for (const GpuInfo& gpu : devices.gpus) gpus.push_back(gpu_json(gpu));
  const CpuInfo& cpu = devices.cpu;
  return {{"gpus", gpus},
          {"no_gpu", or_null(devices.no_gpu)},
          {"driver", or_null(devices.driver)},
          {"driver_cuda", or_null(devices.driver_cuda)},
          {"runtime_cuda", or_null(devices.runtime_cuda)},
          {"cpu",
           {{"name", cpu.name},
            {"cores", cpu.cores},
            {"instruction_set", cpu.instruction_set},
            {"memory_bytes", cpu.memory_bytes},
            {"cache_bytes", cpu.cache_bytes}}},
          {"version", version()}};
}

std::string condition_text(const GpuCondition& now) {
  std::vector<std::string> parts;
  if (now.celsius) parts.push_back(fmt::format("{} C", *now.celsius));
  if (now.power_limit_watts) parts.push_back(fmt::format("limited to {:g} W", *now.power_limit_watts));
  if (now.uncorrected_errors)
    parts.push_back(fmt::format("{} uncorrected memory errors", *now.uncorrected_errors));
  if (!now.throttling.empty())
    parts.push_back(fmt::format("throttled by {}", fmt::join(now.throttling, " and ")));
  return parts.empty() ? "unknown without NVML" : fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

Rows gpu_rows(const GpuInfo& gpu) {
  const GpuCondition& now = gpu.condition;
  const Rates& peak = gpu.theoretical;
  return {{fmt::format("gpu:{}", gpu.index), gpu.name},
          {"PCI id", gpu.pci_id + (now.pcie_generation && now.pcie_lanes
                                       ? fmt::format(", PCIe {}.0 x{}", *now.pcie_generation, *now.pcie_lanes)
                                       : "")},
          {"Compute capability", fmt::to_string(fmt::join(gpu.compute_capability, "."))},
          {"Compute mode", gpu.compute_mode},
          {"Memory", fmt::format("{}{}, ECC {}, {} bits at {:.0f} MHz", bytes_text(gpu.memory_bytes),
                                 now.free_bytes ? " (" + bytes_text(*now.free_bytes) + " free)" : "",
                                 gpu.ecc ? "on" : "off", gpu.memory_bus_bits, gpu.memory_clock_hz / 1e6)},
          {"Multiprocessors", fmt::format("{} at {:.0f} MHz, sharing {} of L2", gpu.multiprocessors,
                                          gpu.clock_hz / 1e6, bytes_text(gpu.l2_bytes))},
          {"Each holds",
           fmt::format("{} threads, {} registers, {} of shared memory", gpu.threads_per_multiprocessor,
                       gpu.registers_per_multiprocessor, bytes_text(gpu.shared_bytes_per_multiprocessor))},
          {"Largest block",
           fmt::format("{} threads within {}, {} of shared memory", gpu.threads_per_block,
                       fmt::join(gpu.block_limit, " x "), bytes_text(gpu.shared_bytes_per_block))},
          {"Largest grid", fmt::to_string(fmt::join(gpu.grid_limit, " x "))},
          {"Constant memory", bytes_text(gpu.constant_bytes)},
          {"Copy engines", std::to_string(gpu.copy_engines)},
          {"In theory", ceilings_line(peak)},
          {"Peer access", gpu.peers.empty() ? "none" : fmt::format("gpu:{}", fmt::join(gpu.peers, ", gpu:"))},
          {"Condition", condition_text(now)}};
}

Rows cpu_rows(const CpuInfo& cpu) {
  std::vector<std::string> caches(cpu.cache_bytes.size());
  std::ranges::transform(cpu.cache_bytes, caches.begin(), bytes_text);
  return {{"cpu", cpu.name},
          {"Cores", std::to_string(cpu.cores)},
          {"Instruction set", cpu.instruction_set},
          {"Memory", bytes_text(cpu.memory_bytes)},
          {"Data caches", caches.empty() ? "unknown" : fmt::to_string(fmt::join(caches, ", "))}};
}

std::string devices_report(Format format, const Devices& devices) {
  if (format == Format::json) return result_json(devices_json(devices), {});
  std::vector<Rows> groups(devices.gpus.size());
  std::ranges::transform(devices.gpus, groups.begin(), gpu_rows);
  if (devices.no_gpu) groups.push_back({{"gpu", *devices.no_gpu}});
  groups.push_back(cpu_rows(devices.cpu));
  groups.push_back({{"gridstride", std::string(version())},
                    {"CUDA runtime", devices.runtime_cuda.value_or("none in this build")}});
  if (devices.driver_cuda) {
    groups.back().push_back({"NVIDIA driver", fmt::format("{}, for CUDA up to {}",
                                                          devices.driver.value_or("unknown without NVML"),
                                                          *devices.driver_cuda)});
  }
  std::string text = format == Format::csv ? "device,property,value\n" : "";
  for (const Rows& rows : groups) {
    if (format == Format::table && !text.empty()) text += '\n';
    for (const auto& row : rows) {
      const bool first = &row == rows.data();
      text += format == Format::csv
                  ? fmt::format("{},{},{}\n", rows[0][0], first ? "Description" : row[0], csv_text(row[1]))
                  : fmt::format("{:<22}{}\n", (first ? "" : "  ") + row[0], row[1]);
    }
  }
  return text;
}

}  // namespace gridstride::io
