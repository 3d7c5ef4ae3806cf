#if GRIDSTRIDE_CUDA
#include "runtime/compiled_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <cstdlib>
#include <mutex>

#include "gridstride/error.hpp"
#include "runtime/library.hpp"
#include "runtime/lru_cache.hpp"
#include "runtime/trace.hpp"

#define GS_DRIVER(function) GS_LOADED("libcuda.so.1", function)
// The library is looked up at each call, since the environment may name another.
#define GS_NVRTC(function) \
  reinterpret_cast<decltype(&(function))>(load_symbol(nvrtc_library().c_str(), #function))

namespace gridstride::runtime {
namespace {

constexpr std::size_t most_in_memory = 64;

std::string nvrtc_library() {
  const char* named = std::getenv("GRIDSTRIDE_NVRTC");  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  return named != nullptr ? named : fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
}

/// As in the build, only an explicit fma fuses.
std::vector<std::string> nvrtc_options(int capability) {
  return {fmt::format("--gpu-architecture=sm_{}", capability), "--std=c++20", "--fmad=false",
          "--device-as-default-execution-space"};
}

void check_driver(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = "unknown error";
  GS_DRIVER(cuGetErrorString)(status, &reason);
  throw RunError(fmt::format("{} failed on the GPU: {}", action, reason));
}

int attribute_of(const Gpu& gpu, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, gpu.index()), "asking for the card's limits");
  return value;
}

/// What the process knows of one kernel. Threads that want the same one wait for the first to compile it.
struct KernelRecord {
  std::mutex mutex;
  std::string code;
  std::string failure;
  double seconds_without = 0;
};

std::shared_ptr<KernelRecord> record_of(const std::string& identity) {
  static std::mutex mutex;
  static LruCache<std::string, std::shared_ptr<KernelRecord>, most_in_memory> records;
  const std::scoped_lock lock(mutex);
  return records.get(identity, [] { return std::make_shared<KernelRecord>(); });
}

struct LoadedKernels {
  explicit LoadedKernels(Gpu& /*gpu*/) {}

  LruCache<std::string, std::shared_ptr<const CompiledKernel>, most_in_memory> by_source;
};

}  // namespace

std::string compile_kernel(const KernelSource& source, int capability) {
  const TraceRange range("compiling a kernel");
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : source.headers) {
    names.push_back(name);
    texts.push_back(text);
  }
  const auto check_nvrtc = [](nvrtcResult status, std::string_view log = {}) {
    if (status != NVRTC_SUCCESS)
      throw RunError(fmt::format("NVRTC failed: {} {}", GS_NVRTC(nvrtcGetErrorString)(status), log));
  };
  nvrtcProgram program = nullptr;
  check_nvrtc(GS_NVRTC(nvrtcCreateProgram)(&program, std::string(source.text).c_str(), "kernel.cu",
                                           static_cast<int>(names.size()), texts.data(), names.data()));
  const std::shared_ptr<nvrtcProgram> owner(&program, GS_NVRTC(nvrtcDestroyProgram));
  const std::vector<std::string> options = nvrtc_options(capability);
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  const nvrtcResult status =
      GS_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(words.size()), words.data());

  std::size_t size = 0;
  check_nvrtc(GS_NVRTC(nvrtcGetProgramLogSize)(program, &size));
  std::string log(size, '\0');
  check_nvrtc(GS_NVRTC(nvrtcGetProgramLog)(program, log.data()));
  constexpr std::size_t most_shown = 1000;
  check_nvrtc(status, log.substr(0, std::min(log.find('\0'), most_shown)));
  check_nvrtc(GS_NVRTC(nvrtcGetCUBINSize)(program, &size));
  std::string code(size, '\0');
  check_nvrtc(GS_NVRTC(nvrtcGetCUBIN)(program, code.data()));
  return code;
}

std::string kernel_identity(const KernelSource& source, int capability) {
  // NVRTC takes longer to load than a cached kernel may, so its version is taken to be the build's.
  std::string identity = fmt::format("gridstride-kernel 1\nCUDA {}\n{}\n{}", CUDA_VERSION,
                                     fmt::join(nvrtc_options(capability), " "), source.text);
  for (const auto& [name, text] : source.headers) identity += fmt::format("\n{}\n{}", name, text);
  return identity;
}

CompiledKernel::CompiledKernel(const Gpu& gpu, const std::string& code, const char* name) {
  gpu.select();
  check_driver(GS_DRIVER(cuModuleLoadData)(&module_, code.data()), "loading a compiled kernel");
  check_driver(GS_DRIVER(cuModuleGetFunction)(&function_, module_, name), "loading a compiled kernel");
}

CompiledKernel::~CompiledKernel() {
  GS_DRIVER(cuModuleUnload)(module_);
}

int CompiledKernel::resident_blocks(Gpu& gpu, int threads, std::size_t shared_bytes) const {
  int blocks = 0;
  check_driver(
      GS_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, function_, threads, shared_bytes),
      "sizing a launch");
  return std::max(blocks, 1) * gpu.limits().multiprocessors;
}

void CompiledKernel::launch(Gpu& gpu, const char* name, const LaunchShape& shape, void* argument) const {
  const TraceRange range(name);
  const auto [blocks, threads, shared_bytes, cluster] = shape;
  check_driver(GS_DRIVER(cuLaunchKernel)(function_, blocks.x, blocks.y, blocks.z, threads.x, threads.y,
                                         threads.z, shared_bytes, gpu.stream(), &argument, nullptr),
               name);
}

std::shared_ptr<const CompiledKernel> kernel_for(Gpu& gpu, const KernelSource& source, double seconds,
                                                 double patience, std::string& failure) {
  std::shared_ptr<const CompiledKernel>& loaded =
      gpu.attached<LoadedKernels>().by_source.get(std::string(source.text), [] { return nullptr; });
  if (loaded) return loaded;
  const int capability = (10 * attribute_of(gpu, cudaDevAttrComputeCapabilityMajor)) +
                         attribute_of(gpu, cudaDevAttrComputeCapabilityMinor);
  const std::string identity = kernel_identity(source, capability);
  const std::shared_ptr<KernelRecord> record = record_of(identity);
  const std::scoped_lock lock(record->mutex);
  const KernelCache cache;
  if (record->code.empty()) record->code = cache.find(identity).value_or("");
  record->seconds_without += seconds;
  if (record->code.empty() && record->seconds_without < patience) return nullptr;
  try {
    if (record->code.empty() && record->failure.empty()) {
      record->code = compile_kernel(source, capability);
      cache.store(identity, record->code);
    }
    if (record->failure.empty())
      loaded = std::make_shared<const CompiledKernel>(gpu, record->code, source.kernel_name);
  } catch (const RunError& error) {
    record->failure = error.what();
  }
  failure = record->failure;
  return loaded;
}

}  // namespace gridstride::runtime

#undef GS_DRIVER
#undef GS_NVRTC
#endif
