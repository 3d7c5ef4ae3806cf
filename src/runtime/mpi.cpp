#include "runtime/mpi.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <cstring>

#include "core/require.hpp"

#ifdef GRIDSTRIDE_MPI
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#include <thread>

#include "runtime/library.hpp"
#include "runtime/stopwatch.hpp"

// MPI's error handler aborts the whole run if a call fails, so no return code is checked.
#define GS_MPI(function) GS_LOADED(GRIDSTRIDE_MPI, MPI_##function)
#ifdef OPEN_MPI  // Open MPI's constants are the addresses of objects in its library
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) reinterpret_cast<type>(GS_LOADED(GRIDSTRIDE_MPI, global))
#endif
#endif

namespace gridstride::runtime {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing here sets it
  int number = 0;
  if (text == nullptr || std::from_chars(text, text + std::strlen(text), number).ec != std::errc()) return {};
  return number;
}

bool has_controlling_terminal() {
  const int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC);  // NOLINT(*-pro-type-vararg)
  if (terminal >= 0) close(terminal);
  return terminal >= 0;
}

#ifdef GRIDSTRIDE_MPI
/// Owns the MPI datatypes of one call. They describe sizes and offsets too large for MPI's int arguments.
class Types {
 public:
  Types() = default;
  Types(const Types&) = delete;
  Types& operator=(const Types&) = delete;
  ~Types() {
    for (MPI_Datatype& type : made_) GS_MPI(Type_free)(&type);
  }

  MPI_Datatype of(const Block& block) {
    MPI_Datatype whole = block.pitch == block.width
                             ? repeated(block.bytes(), 1, MPI_BYTE)
                             : repeated(block.lines, block.pitch, repeated(block.width, 1, MPI_BYTE));
    const MPI_Aint offset = block.offset;
    GS_MPI(Type_create_hindexed_block)(1, 1, &offset, whole, &made_.emplace_back());
    GS_MPI(Type_commit)(&made_.back());
    return made_.back();
  }

 private:
  MPI_Datatype repeated(std::int64_t count, MPI_Aint stride, MPI_Datatype item) {
    const auto vector = [this](std::int64_t times, MPI_Aint step, MPI_Datatype type) {
      GS_MPI(Type_create_hvector)(static_cast<int>(times), 1, step, type, &made_.emplace_back());
      return made_.back();
    };
    constexpr std::int64_t most = 1 << 30;
    if (count <= most) return vector(count, stride, item);
    const std::array parts{vector(count / most, most * stride, vector(most, stride, item)),
                           vector(count % most, stride, item)};
    const std::array<MPI_Aint, 2> offsets{0, count / most * most * stride};
    GS_MPI(Type_create_struct)(2, std::array{1, 1}.data(), offsets.data(), parts.data(),
                               &made_.emplace_back());
    return made_.back();
  }

  std::vector<MPI_Datatype> made_;
};

bool takes_device_pointers() {
  void* const ask = dlsym(dlopen(GRIDSTRIDE_MPI, RTLD_LAZY), "MPIX_Query_cuda_support");
  return ask != nullptr && reinterpret_cast<int (*)()>(ask)() == 1;
}

class MpiTransport final : public Transport {
 public:
  MpiTransport() {
    GS_MPI(Comm_dup)(MPI_COMM_WORLD, &all_);  // keeps our messages apart from the program's own
    GS_MPI(Comm_set_errhandler)(all_, MPI_ERRORS_ARE_FATAL);
    GS_MPI(Comm_rank)(all_, &rank);
    GS_MPI(Comm_size)(all_, &count);
    route = takes_device_pointers() ? Route::packed : Route::staged;
    separate_processes = true;
  }

  /// Polls, because a blocking call would keep a core busy. Every long wait is here, in Ranks::vote().
  void reduce(std::span<double> values, Reduction reduction) override {
    MPI_Request request{};
    GS_MPI(Iallreduce)(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE,
                       reduction == Reduction::sum ? MPI_SUM : MPI_MAX, all_, &request);
    const Stopwatch stopwatch;
    for (int done = 0; GS_MPI(Test)(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
      if (stopwatch.seconds() > 0.05) std::this_thread::sleep_for(std::chrono::microseconds(500));
      std::this_thread::yield();
    }
  }

  void share(void* items, std::size_t item_bytes, const Split& split) override {
    std::vector<int> counts;
    std::vector<int> firsts;
    for (int other = 0; other < count; ++other) {
      counts.push_back(static_cast<int>(split[other].count));
      firsts.push_back(static_cast<int>(split[other].first));
    }
    Types types;
    GS_MPI(Allgatherv)(MPI_IN_PLACE, 0, MPI_BYTE, items, counts.data(), firsts.data(),
                       types.of({.width = static_cast<std::int64_t>(item_bytes), .lines = 1}), all_);
  }

  void exchange(const Blocks& sent, const Blocks& received) override {
    Types types;
    const auto described = [&](const Blocks& side) {
      std::pair<std::vector<int>, std::vector<MPI_Datatype>> messages;
      for (const Block& block : side.of_rank) {
        messages.first.push_back(block.bytes() > 0 ? 1 : 0);
        messages.second.push_back(block.bytes() > 0 ? types.of(block) : MPI_BYTE);
      }
      return messages;
    };
    const auto [out_counts, out_types] = described(sent);
    const auto [in_counts, in_types] = described(received);
    const std::vector<int> zeros(count);
    GS_MPI(Alltoallw)(sent.memory, out_counts.data(), zeros.data(), out_types.data(), received.memory,
                      in_counts.data(), zeros.data(), in_types.data(), all_);
  }

 private:
  MPI_Comm all_{};
};

int share_of_cores(MPI_Comm node) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  std::vector<int> users(CPU_SETSIZE);
  for (int core = 0; core < CPU_SETSIZE; ++core) users[core] = CPU_ISSET(core, &allowed) ? 1 : 0;
  GS_MPI(Allreduce)(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  double share = 1e-6;
  for (int core = 0; core < CPU_SETSIZE; ++core) share += CPU_ISSET(core, &allowed) ? 1.0 / users[core] : 0;
  return std::max(static_cast<int>(share), 1);
}

void end_mpi() {
  int ended = 0;
  GS_MPI(Finalized)(&ended);
  if (ended == 0) GS_MPI(Finalize)();
}

MpiWorld join_world() {
  int started = 0;
  GS_MPI(Initialized)(&started);
  if (int granted = 0; started == 0) {
    GS_MPI(Init_thread)(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    static_cast<void>(std::atexit(end_mpi));
  }
  MpiWorld world{std::make_shared<Ranks>(std::make_unique<MpiTransport>()), 0, 1, 1};
  if (const auto launch = launched(); launch && world.ranks->alone()) {
    throw RunError(
        fmt::format("{} processes were started, and {} sees only one; use its own mpirun, or srun --mpi=pmix",
                    launch->count, GRIDSTRIDE_MPI));
  }
  MPI_Comm node{};
  GS_MPI(Comm_split_type)(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  GS_MPI(Comm_rank)(node, &world.rank_on_node);
  GS_MPI(Comm_size)(node, &world.ranks_on_node);
  world.cores = share_of_cores(node);
  GS_MPI(Comm_free)(&node);
  return world;
}
#else
MpiWorld join_world() {
  throw RunError("cannot run on several ranks: this gridstride was built without MPI");
}
#endif

}  // namespace

std::optional<Launch> launched() {
  // mpirun's variables are tried first, because under Slurm those of the enclosing job step are set too.
  for (const auto& [rank, count] :
       {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, std::pair{"PMI_RANK", "PMI_SIZE"},
        std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    if (const auto size = number_in(count))
      return *size > 1 ? std::optional(Launch{number_in(rank).value_or(0), *size}) : std::nullopt;
  }
  return {};
}

bool is_in_srun_shell() {
  // The mpirun of Open MPI sets the first variable, and those of MPICH and Intel set the second.
  if (number_in("OMPI_COMM_WORLD_SIZE") || number_in("MPI_LOCALNRANKS")) return false;
  // The tasks of an srun that is typed in that shell inherit SLURM_PTY_PORT, but have no terminal.
  return number_in("SLURM_PTY_PORT") && number_in("SLURM_PROCID") == 0 &&
         number_in("SLURM_TASK_PID") != getpid() && has_controlling_terminal();
}

const MpiWorld& mpi_world() {
  static const MpiWorld world = join_world();
  return world;
}

}  // namespace gridstride::runtime
