#include "cli/launch.hpp"

#include <chrono>
#include <csignal>
#include <iostream>
#include <new>
#include <thread>

#include "cli/signals.hpp"
#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/text/strings.hpp"
#include "runtime/mpi.hpp"
#include "runtime/placement.hpp"

namespace gridstride::cli {
namespace {

std::optional<runtime::Launch> launcher() {
  const char* const setting = std::getenv("GRIDSTRIDE_MPI");  // NOLINT(concurrency-mt-unsafe): no threads yet
  const bool off = setting != nullptr ? io::choose("GRIDSTRIDE_MPI", setting,
                                                   std::array<std::string_view, 2>{"on", "off"}) == 1
                                      : runtime::is_in_srun_shell();
  return off ? std::nullopt : runtime::launched();
}

/// A launcher ends every process when one fails, so the others give the first time to say why.
std::shared_ptr<runtime::Ranks> join(const runtime::Launch& launch) {
  try {
    return runtime::mpi_world().ranks;
  } catch (const RunError&) {
    if (launch.rank != 0) std::this_thread::sleep_for(std::chrono::seconds(2));
    throw;
  }
}

ExitStatus run_together(const std::function<ExitStatus(CommonFlags&)>& command) {
  const auto launch = launcher();
  if (launch && launch->rank != 0) {
    std::cout.rdbuf(nullptr);
    std::cerr.rdbuf(nullptr);
  }
  const auto ranks = launch ? join(*launch) : std::make_shared<runtime::Ranks>();
  CommonFlags flags;
  flags.context.mpi = launch.has_value();
  flags.ranks = ranks;
  ExitStatus status = done;
  ranks->together([&] { status = static_cast<ExitStatus>(ranks->greatest(command(flags))); });
  return status;
}

}  // namespace

ExitStatus launch(const std::function<ExitStatus(CommonFlags&)>& command) {
  handle_signals();
  try {
    return run_together(command);
  } catch (const InputError& error) {
    tell("error", error.what());
    return bad_input;
  } catch (const std::bad_alloc&) {
    tell("error", "out of memory");
  } catch (const std::exception& error) {
    tell("error", error.what());
  }
  // Training that is asked to stop has no result, and ends by an exception.
  return stop_requested_by() == SIGINT ? interrupted : run_failed;
}

bool run_alone(CommonFlags& flags, const std::string& command) {
  const bool leads = flags.leads();
  if (command != "devices") {
    require(runtime::count_devices(flags.context.device) == 1,
            "{} runs on one device, and '{}' names several", command, flags.context.device);
    if (!flags.ranks->alone())
      flags.warnings.warn(command + " does not spread its work, so rank 0 runs it alone");
  }
  flags.context.mpi = false;
  flags.ranks = std::make_shared<runtime::Ranks>();
  return leads;
}

Context context_for(const CommonFlags& flags, const std::function<bool(Context& cpu)>& is_short) {
  if (!flags.ranks->any(!GRIDSTRIDE_CUDA || flags.context.device != "auto")) {
    ContextOptions options = flags.context;
    options.device = "cpu";
    if (Context cpu(options); !flags.ranks->any(!is_short(cpu))) return cpu;
  }
  return Context(flags.context);
}

void require_shared(const CommonFlags& flags, const std::filesystem::path& file) {
  std::error_code absent;
  require(flags.ranks->alone() || !std::filesystem::is_other(file, absent),
          "{}: every rank reads it, so it must be a plain file and not a pipe", file.string());
}

void require_same_files(const CommonFlags& flags, std::span<const std::filesystem::path> files) {
  if (flags.ranks->alone()) return;
  for (const std::filesystem::path& file : files) {
    require_shared(flags, file);
    located(file.string(), [&] {
      std::size_t fingerprint = 0;
      io::InputFile input(file);
      for (std::string_view piece; !(piece = input.read(1U << 20U)).empty();)
        fingerprint = (31 * fingerprint) + std::hash<std::string_view>()(piece);
      flags.ranks->require_same(fingerprint, "have different copies of it");
    });
  }
}

}  // namespace gridstride::cli
