/// MPI, which is loaded and started only when a context asks for it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "runtime/ranks.hpp"

namespace gridstride::runtime {

struct Launch {
  int rank;
  int count;
};

/// What mpirun or srun says in the environment, if it started several processes.
std::optional<Launch> launched();

/// This process's place in the run.
struct MpiWorld {
  std::shared_ptr<Ranks> ranks;
  int rank_on_node;
  int ranks_on_node;
  /// Its share of the cores that it may use, with the other ranks that may use them.
  int cores;
};

/// Starts MPI unless the program has, and then ends it at exit. Throws RunError if there is no MPI.
const MpiWorld& mpi_world();

}  // namespace gridstride::runtime
