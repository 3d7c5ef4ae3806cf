#include "runtime/placement.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <set>

#include "core/require.hpp"
#include "runtime/mpi.hpp"
#include "runtime/resources.hpp"
#include "runtime/threads.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/gpu.hpp"
#include "runtime/machine.hpp"
#endif

namespace gridstride::runtime {
namespace {

constexpr int max_devices = 1024;

/// A requested device is either a GPU's index or one of these values.
enum Wanted : int { the_cpu = -1, any_device = -2, any_gpu = -3 };

std::vector<int> parse_devices(std::string_view name) {
  if (name == "auto") return {any_device};
  if (name == "gpu") return {any_gpu};
  std::vector<int> devices;
  for (std::size_t start = 0; start <= name.size();) {
    std::string_view word = name.substr(start, name.find(',', start) - start);
    start += word.size() + 1;
    int index = the_cpu;
    bool known = word == "cpu";
    if (name.starts_with("gpu:")) {
      if (word.starts_with("gpu:")) word.remove_prefix(4);
      const char* const end = std::to_address(word.end());
      known = std::from_chars(std::to_address(word.begin()), end, index).ptr == end && index >= 0;
    }
    require(known, "unknown device '{}': use auto, cpu, gpu, gpu:N, or a list such as gpu:0,1", name);
    require(devices.size() < max_devices, "a list may name {} devices", max_devices);
    devices.push_back(index);
  }
  return devices;
}

/// Opens the wanted GPU, or returns null for the CPU. If any GPU will do, `turn` picks one round-robin.
std::shared_ptr<Gpu> open_gpu(int wanted, [[maybe_unused]] int turn) {
  if (wanted == the_cpu) return nullptr;
#if GRIDSTRIDE_CUDA
  if (wanted == any_device) return Gpu::first_usable(turn);
  return std::make_shared<Gpu>(wanted == any_gpu ? turn % count_gpus() : wanted);
#else
  if (wanted == any_device) return nullptr;
  throw RunError(
      fmt::format("cannot use GPU {}: this gridstride was built without CUDA", std::max(wanted, 0)));
#endif
}

/// Divides a card's limit on scratch memory among the ranks that share it.
void share_cards([[maybe_unused]] Resources& resources) {
#if GRIDSTRIDE_CUDA
  if (!resources.gpu) return;
  const std::vector cards = resources.ranks->gathered(resources.gpu->identity());
  resources.gpu->limits().scratch_bytes /= std::ranges::count(cards, resources.gpu->identity());
  resources.cards = static_cast<int>(std::set(cards.begin(), cards.end()).size());
#endif
}

/// A result's bits depend on the kind of device and the instruction set, so the ranks must agree on both.
void agree_on_back_end(Resources& resources, const ContextOptions& options) {
  Ranks& ranks = *resources.ranks;
  ranks.require_same(resources.gpu ? 1 : 0, "have a GPU and a CPU between them; choose one with --device");
  const std::vector sets = ranks.gathered(resources.instruction_set);
  if (options.instruction_set == "auto") resources.instruction_set = std::ranges::min(sets);
  ranks.require_same(static_cast<std::size_t>(resources.instruction_set), "have different instruction sets");
}

void place_process(Resources& resources, const ContextOptions& options, const MpiWorld& world) {
  const std::vector devices = parse_devices(options.device);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here sets it
  if (options.threads == 0 && std::getenv("OMP_NUM_THREADS") == nullptr) resources.threads = world.cores;
  resources.gpu = open_gpu(devices[world.rank_on_node % devices.size()], world.rank_on_node);
  require(!resources.gpu || std::ssize(devices) <= world.ranks_on_node,
          "'{}' names {} GPUs, and a node has {} rank{}; under MPI each rank takes one", options.device,
          devices.size(), world.ranks_on_node, world.ranks_on_node == 1 ? "" : "s");
  agree_on_back_end(resources, options);
  share_cards(resources);
}

void place_devices(Resources& resources, const ContextOptions& options) {
  const std::vector devices = parse_devices(options.device);
  resources.gpu = open_gpu(devices[0], 0);
  if (devices.size() == 1) return;
  const int threads = std::max(resources.threads / static_cast<int>(devices.size()), 1);
  for (const int device : devices) {
    Resources& member =
        resources.thread_ranks.emplace_back(ContextOptions{"cpu", threads, options.instruction_set})
            .resources();
    member.gpu = resources.thread_ranks.size() == 1 ? resources.gpu : open_gpu(device, 0);
  }
  make_thread_ranks(resources.thread_ranks);
}

}  // namespace

int count_devices(std::string_view name) {
  return static_cast<int>(parse_devices(name).size());
}

bool ends_before_a_gpu_starts(double seconds) {
  // CUDA takes about 0.3 s to start on an H100, and short work does not keep more than 16 cores busy. All of
  // the machine's cores count, so that the answer is the same for any threads, and for ranks that are bound.
  constexpr double start_seconds = 0.25;
  constexpr std::int64_t most_cores = 16;
  const auto cores = std::clamp<std::int64_t>(sysconf(_SC_NPROCESSORS_ONLN), 1, most_cores);
  return seconds <= start_seconds * static_cast<double>(cores);
}

void place(Context& context, const ContextOptions& options) {
  Resources& resources = context.resources();
  resources.ranks = options.mpi ? mpi_world().ranks : std::make_shared<Ranks>();
  resources.ranks->together([&] {
    resources.threads = threads_or_cores(options.threads);
    resources.instruction_set = choose_instruction_set(options.instruction_set);
    resources.ranks->alone() ? place_devices(resources, options)
                             : place_process(resources, options, mpi_world());
  });
  if (!resources.thread_ranks.empty())
    on_every_rank(context, [](Context& member) { share_cards(member.resources()); });
}

}  // namespace gridstride::runtime
