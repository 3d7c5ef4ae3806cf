#include "gridstride/devices.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "gridstride/error.hpp"
#include "runtime/fork.hpp"
#include "runtime/instruction_set.hpp"
#include "runtime/machine.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#endif
#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace gridstride {
namespace {

std::string processor_name() {
#ifdef __x86_64__
  std::array<unsigned, 13> words{};
  for (unsigned k = 0; k < 3; ++k)
    __get_cpuid(0x80000002 + k, &words[4 * k], &words[(4 * k) + 1], &words[(4 * k) + 2], &words[(4 * k) + 3]);
  std::string name = reinterpret_cast<const char*>(words.data());
  name.erase(name.find_last_not_of(' ') + 1);
  return name.erase(0, name.find_first_not_of(' '));
#else
  // An Arm core has no name, but a register gives the numbers of its designer and its part.
  std::uint64_t identity = 0;
  std::ifstream("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1") >> std::hex >> identity;
  if (identity == 0) return "64-bit Arm";
  return fmt::format("64-bit Arm (implementer {:#x}, part {:#x})", identity >> 24U,
                     (identity >> 4U) & 0xFFFU);
#endif
}

CpuInfo describe_cpu() {
  CpuInfo cpu{.name = processor_name(),
              .cores = omp_get_num_procs(),
              .instruction_set = std::string(name(runtime::choose_instruction_set("auto"))),
              .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
              .cache_bytes = {}};
  for (int index = 0;; ++index) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/", index);
    std::string type;
    std::int64_t kib = 0;
    if (!(std::ifstream(folder + "type") >> type) || !(std::ifstream(folder + "size") >> kib)) break;
    if (type != "Instruction") cpu.cache_bytes.push_back(1024 * kib);
  }
  return cpu;
}

#if GRIDSTRIDE_CUDA
std::optional<std::string> cuda_version(cudaError_t (*ask)(int*)) {
  int number = 0;
  if (ask(&number) != cudaSuccess || number == 0) return {};
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

Rates theoretical_rates(const GpuInfo& gpu, int fp32_over_fp64) {
  const auto [major, minor] = gpu.compute_capability;
  const int generation = (10 * major) + minor;
  // These are results per clock per multiprocessor, from the CUDA programming guide and the data sheets.
  const int fp32_lanes = generation <= 80 ? 64 : 128;
  const int special_lanes = 16;
  const double clocks = gpu.clock_hz * gpu.multiprocessors;
  Rates rates{.bandwidth = 2 * gpu.memory_clock_hz * gpu.memory_bus_bits / 8,
              .fp32 = 2 * fp32_lanes * clocks,
              .fp64 = 2 * fp32_lanes * clocks / fp32_over_fp64,
              .special = special_lanes * clocks};
  if (generation == 80 || generation == 90) rates.tf32 = (generation == 80 ? 1024 : 2048) * clocks;
  return rates;
}
#endif

}  // namespace

#if GRIDSTRIDE_CUDA
int runtime::count_gpus() {
  require_own_cuda();
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    const auto driver = cuda_version(cudaDriverGetVersion);
    throw RunError(
        driver ? fmt::format("no usable GPU: the NVIDIA driver is for CUDA {}, and this build needs {}",
                             *driver, CUDART_VERSION / 1000)
               : "no usable GPU: the NVIDIA driver is missing");
  }
  if (status == cudaErrorNoDevice)
    throw RunError("no usable GPU: the driver finds none, or CUDA_VISIBLE_DEVICES hides them");
  check(status, "looking for a GPU");
  note_cuda_started();
  return count;
}

GpuInfo runtime::describe_gpu(int index) {
  constexpr const char* action = "reading its properties";
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, index), action);
    return value;
  };
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, index), action);
  std::array<char, 32> pci_id{};
  check(cudaDeviceGetPCIBusId(pci_id.data(), pci_id.size(), index), action);
  constexpr std::array modes{"default", "exclusive thread", "prohibited", "exclusive process"};
  GpuInfo gpu{.index = index,
              .name = card.name,
              .pci_id = pci_id.data(),
              .compute_capability = {card.major, card.minor},
              .compute_mode = modes.at(attribute(cudaDevAttrComputeMode)),
              .ecc = card.ECCEnabled != 0,
              .memory_bytes = static_cast<std::int64_t>(card.totalGlobalMem),
              .l2_bytes = card.l2CacheSize,
              .multiprocessors = card.multiProcessorCount,
              .clock_hz = 1e3 * attribute(cudaDevAttrClockRate),
              .memory_clock_hz = 1e3 * attribute(cudaDevAttrMemoryClockRate),
              .memory_bus_bits = card.memoryBusWidth,
              .copy_engines = card.asyncEngineCount,
              .threads_per_block = card.maxThreadsPerBlock,
              .threads_per_multiprocessor = card.maxThreadsPerMultiProcessor,
              .registers_per_multiprocessor = card.regsPerMultiprocessor,
              .shared_bytes_per_block = static_cast<std::int64_t>(card.sharedMemPerBlockOptin),
              .shared_bytes_per_multiprocessor = static_cast<std::int64_t>(card.sharedMemPerMultiprocessor),
              .constant_bytes = static_cast<std::int64_t>(card.totalConstMem),
              .block_limit = std::to_array(card.maxThreadsDim),
              .grid_limit = std::to_array(card.maxGridSize),
              .theoretical = {},
              .peers = {},
              .condition = nvml::condition(pci_id.data())};
  gpu.theoretical = theoretical_rates(gpu, attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio));
  for (int other = 0; other < count_gpus(); ++other) {
    int reaches = 0;
    if (other != index) check(cudaDeviceCanAccessPeer(&reaches, index, other), action);
    if (reaches != 0) gpu.peers.push_back(other);
  }
  return gpu;
}
#endif

std::int64_t runtime::available_host_bytes() {
  std::int64_t bytes = INT64_MAX;
  std::ifstream system("/proc/meminfo");
  for (std::string word; system >> word;) {
    if (std::int64_t kib = 0; word == "MemAvailable:" && system >> kib) bytes = 1024 * kib;
  }
  if (std::int64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    bytes = std::min(bytes, limit);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    bytes = std::min(bytes, static_cast<std::int64_t>(limit.rlim_cur));
  return bytes;
}

Devices devices() {
  Devices found;
  found.cpu = describe_cpu();
  found.driver = runtime::nvml::driver_version();
#if GRIDSTRIDE_CUDA
  found.driver_cuda = cuda_version(cudaDriverGetVersion);
  found.runtime_cuda = fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  try {
    for (int index = 0; index < runtime::count_gpus(); ++index) {
      try {
        found.gpus.push_back(runtime::describe_gpu(index));
      } catch (const RunError& error) {
        found.no_gpu = fmt::format("gpu:{}: {}", index, error.what());
      }
    }
  } catch (const RunError& error) {
    found.no_gpu = error.what();
  }
#else
  found.no_gpu = "no usable GPU: this gridstride was built without CUDA";
#endif
  return found;
}

}  // namespace gridstride
