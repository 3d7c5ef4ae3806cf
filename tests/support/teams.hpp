#pragma once

#include <vector>

#include "runtime/mpi.hpp"
#include "support/backends.hpp"

namespace gridstride::testing {

/// A test of several ranks on one kind of device, whose context() is alone.
class OnRanks : public OnBackend {
 protected:
  static ContextOptions team_options(int count) {
    ContextOptions team{is_gpu() ? "gpu:0" : "cpu", count};
    for (int rank = 1; rank < count; ++rank) team.device += is_gpu() ? ",0" : ",cpu";
    return team;
  }
  /// Under mpirun its processes, and otherwise lists that name the device that many times.
  static std::vector<Context> teams(std::initializer_list<int> counts = {2, 3, 5}) {
    std::vector<Context> all;
    if (runtime::launched())
      all.emplace_back(ContextOptions{.device = GetParam(), .threads = 1, .mpi = true});
    for (const int count : counts) {
      if (!runtime::launched()) all.emplace_back(team_options(count));
    }
    return all;
  }
};

}  // namespace gridstride::testing

#define ON_RANKS(Suite) \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::Values("cpu", "gpu"), testing::backend_name)
