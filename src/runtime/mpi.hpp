/// MPI, which is loaded and started only when a context asks for it.
#pragma once

#include <memory>
#include <optional>

#include "runtime/ranks.hpp"

namespace gridstride::runtime {

struct Launch {
  int rank;
  int count;
};

/// Returns the rank and count that mpirun or srun put in the environment, if it started several processes.
std::optional<Launch> launched();

/// Whether this process was started from the shell that `srun --pty` opened. It then has the environment of
/// task zero, but no other task will join it.
bool is_in_srun_shell();

/// This process's place in the run.
struct MpiWorld {
  std::shared_ptr<Ranks> ranks;
  int rank_on_node;
  int ranks_on_node;
  /// This rank's share of the cores that it may use, after dividing them with other ranks that may use them.
  int cores;
};

/// Starts MPI if the program has not, and in that case finalises it at exit. Throws RunError without MPI.
const MpiWorld& mpi_world();

}  // namespace gridstride::runtime
