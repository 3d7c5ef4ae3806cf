#include "runtime/gpu.hpp"

#include <bit>

#include "gridstride/error.hpp"
#include "runtime/fork.hpp"
#include "runtime/machine.hpp"
#include "runtime/trace.hpp"
#include "runtime/transport.hpp"

namespace gridstride::runtime {
namespace {

/// An empty kernel. Loading it shows whether this build has code for a card.
__global__ void probe_kernel() {}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // so that a later call does not report it again
  const bool was_forked = status == cudaErrorInitializationError && fork_depth() > 0;
  throw RunError(std::string("GPU error while ") + action + ": " +
                 (was_forked ? forked_cuda_advice : cudaGetErrorString(status)));
}

Buffer::Buffer(std::size_t bytes) : bytes_(bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), ("allocating " + std::to_string(bytes) + " bytes").c_str());
  memory_.reset(memory);
}

Gpu::Gpu(int index) : index_(index) {
  const int count = count_gpus();
  if (index >= count) {
    throw RunError("there is no GPU " + std::to_string(index) + ": this machine has " +
                   std::to_string(count));
  }
  select();
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(probe_kernel)),
        "loading this build's kernels (see CMAKE_CUDA_ARCHITECTURES)");

  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "reading its properties");
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "reading its free memory");
  name_ = properties.name;
  identity_ = std::to_array(properties.uuid.bytes);
  limits_ = {.multiprocessors = properties.multiProcessorCount,
             .shared_bytes_per_block = properties.sharedMemPerBlockOptin,
             .scratch_bytes = free / 2};
  create_stream();
}

Gpu::Gpu(const Gpu& card, const GpuLimits& limits)
    : index_(card.index_), name_(card.name_), identity_(card.identity_), limits_(limits) {
  select();
  create_stream();
}

std::shared_ptr<Gpu> Gpu::with_new_stream() const {
  return std::shared_ptr<Gpu>(new Gpu(*this, limits_));
}

void Gpu::create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  stream_.reset(stream);
}

std::shared_ptr<Gpu> Gpu::first_usable(int start) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return nullptr;
  for (int index = 0; index < count; ++index) {
    try {
      return std::make_shared<Gpu>((start + index) % count);
    } catch (const RunError&) {
      continue;  // busy, or of an architecture that this build lacks
    }
  }
  return nullptr;
}

void Gpu::select() const {
  require_own_cuda();
  check(cudaSetDevice(index_), "selecting it");
}

void Gpu::reach(const Gpu& other) const {
  if (other.index_ == index_) return;
  select();
  // This fails harmlessly if the cards have no link, or if access is already enabled.
  if (cudaDeviceEnablePeerAccess(other.index_, 0) != cudaSuccess) cudaGetLastError();
}

bool Gpu::holds(const void* pointer) const {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "finding where an array is");
  return attributes.type == cudaMemoryTypeManaged ||
         (attributes.type == cudaMemoryTypeDevice && attributes.device == index_);
}

void Gpu::wait() {
  require_own_cuda();
  check(cudaStreamSynchronize(stream_.get()), "running a kernel");
}

// A copy from pageable memory has read its source by the time the call returns.
void Gpu::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "copying memory");
}

void copy_block(cudaStream_t stream, const void* from, const Block& read, void* to, const Block& written) {
  if (read.bytes() == 0) return;
  constexpr const char* action = "copying a slab";
  const auto* source = static_cast<const std::byte*>(from) + read.offset;
  auto* target = static_cast<std::byte*>(to) + written.offset;
  const std::int64_t pitch = std::max(read.pitch, written.pitch);
  if (pitch == read.width || read.lines == 1) {
    check(cudaMemcpyAsync(target, source, read.bytes(), cudaMemcpyDefault, stream), action);
  } else if (pitch <= INT32_MAX) {  // the limit of a copy in two dimensions
    check(cudaMemcpy2DAsync(target, written.pitch, source, read.pitch, read.width, read.lines,
                            cudaMemcpyDefault, stream),
          action);
  } else {
    for (std::int64_t line = 0; line < read.lines; ++line, source += read.pitch, target += written.pitch)
      check(cudaMemcpyAsync(target, source, read.width, cudaMemcpyDefault, stream), action);
  }
}

void Gpu::launch(const char* name, const void* kernel, const LaunchShape& shape, void** arguments) {
  const TraceRange range(name);
  // Every card has this much. Beyond it, a test's lowered limit must fail as a smaller card would.
  constexpr std::size_t on_any_card = std::size_t{48} << 10U;
  if (shape.shared_bytes > std::max(on_any_card, limits_.shared_bytes_per_block))
    throw RunError(std::string(name) + " needs more shared memory than this GPU has");
  if (shape.shared_bytes > 0) {
    // Always ask for the card's maximum, so that a context on another thread cannot lower the limit.
    int allowance = 0;
    check(cudaDeviceGetAttribute(&allowance, cudaDevAttrMaxSharedMemoryPerBlockOptin, index_), name);
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, allowance), name);
  }
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension, {}, {}};
  cluster.val.clusterDim = {shape.cluster, 1, 1};
  const cudaLaunchConfig_t launch{shape.blocks,  shape.threads, shape.shared_bytes,
                                  stream_.get(), &cluster,      shape.cluster > 1 ? 1U : 0U};
  check(cudaLaunchKernelExC(&launch, kernel, arguments), name);
}

bool has_clusters(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "inspecting a kernel");
  return attributes.ptxVersion >= 90;
}

Scratch::Scratch(Gpu& gpu) : gpu_(gpu), mark_(gpu.arena_in_use_) {
  gpu.select();
}

Scratch::~Scratch() {
  gpu_.arena_in_use_ = mark_;
}

void* Scratch::take_bytes(std::size_t bytes) {
  if (gpu_.arena_in_use_ == gpu_.arena_.size()) gpu_.arena_.emplace_back();
  Buffer& buffer = gpu_.arena_[gpu_.arena_in_use_++];
  if (buffer.bytes() < std::max<std::size_t>(bytes, 1)) {
    buffer = {};  // free first, so that both never exist at once
    // Freeing waits for the whole card, so a small array gets room to grow.
    constexpr std::size_t least = std::size_t{64} << 10U;
    constexpr std::size_t large = std::size_t{16} << 20U;
    buffer = Buffer(bytes > large ? bytes : std::bit_ceil(std::max(bytes, least)));
  }
  return buffer.data();
}

}  // namespace gridstride::runtime
