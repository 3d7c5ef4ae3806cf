#pragma once

#include <memory>
#include <vector>

#include "gridstride/context.hpp"
#include "runtime/attachments.hpp"
#include "runtime/instruction_set.hpp"

namespace gridstride::runtime {

class Gpu;
class Ranks;

/// The state that a Context owns.
struct Resources {
  int threads = 1;
  InstructionSet instruction_set = baseline_set;
  /// The GPU, or null on the CPU. A shared_ptr lets a build without CUDA leave the type incomplete.
  std::shared_ptr<Gpu> gpu;
  Attachments attached;
  /// This context's view of the ranks, which is never null.
  std::shared_ptr<Ranks> ranks;
  /// For a list of devices, one context per device. Those are the ranks, and `ranks` here has a count of 1.
  std::vector<Context> thread_ranks;
  /// How many different GPUs the ranks have.
  int cards = 1;
};

}  // namespace gridstride::runtime
