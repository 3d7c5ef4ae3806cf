/// Checkpoints, as docs/reference/flow.md describes them.
/// A change of format needs a new version and a reader for the old.
#pragma once

#include "io/turbulence/flow_job.hpp"

namespace gridstride::io {

/// How far a run's output has got.
struct OutputMark {
  /// The last output time, or -1 before the first.
  double time = -1;
  /// The number of output times so far.
  std::int64_t outputs = 0;
};

struct Checkpoint {
  OutputMark mark;
  FlowState state;
};

/// Returns as JSON every setting that must stay the same through a run. Arrays appear as checksums.
std::string identity_of(const FlowJob& job);
/// Refuses a stored identity that is not `identity`, and names the difference.
void require_same_run(const std::string& stored, const std::string& identity);

/// Writes the file atomically: it appears whole or not at all.
void write_checkpoint(const std::filesystem::path& file, const std::string& identity,
                      const Checkpoint& checkpoint);
Checkpoint read_checkpoint(const std::filesystem::path& file, const std::string& identity);

}  // namespace gridstride::io
