/// A command among the processes that mpirun or srun started, or by itself.
#pragma once

#include <filesystem>
#include <span>

#include "cli/common_flags.hpp"

namespace gridstride::cli {

/// Joins the other processes, if there are any, and runs `command` with flags that say so. It reports an
/// error on any of them once, and gives each the same status.
ExitStatus launch(const std::function<ExitStatus(CommonFlags&)>& command);

/// Returns whether this process is the one to run a command that does not share its work among ranks.
bool run_alone(CommonFlags& flags, const std::string& command);

/// Returns the context that the flags ask for. If the device is automatic and `is_short`, which is given a
/// context on the CPU, returns true on every rank, that is the CPU, and CUDA is never started.
Context context_for(const CommonFlags& flags, const std::function<bool(Context& cpu)>& is_short);

/// Refuses a pipe, which only one of several processes could read.
void require_shared(const CommonFlags& flags, const std::filesystem::path& file);
/// Refuses inputs that differ between the processes, as copies on each node may.
void require_same_files(const CommonFlags& flags, std::span<const std::filesystem::path> files);

}  // namespace gridstride::cli
