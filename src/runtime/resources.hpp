#pragma once

#include <memory>
#include <vector>

#include "gridstride/context.hpp"
#include "runtime/attachments.hpp"
#include "runtime/instruction_set.hpp"

namespace gridstride::runtime {

class Gpu;
class Ranks;

/// What a Context owns.
struct Resources {
  int threads = 1;
  InstructionSet instruction_set = InstructionSet::sse2;
  /// Null on the CPU. Shared ownership only lets a build without CUDA leave the type incomplete.
  std::shared_ptr<Gpu> gpu;
  Attachments attached;
  /// Never null.
  std::shared_ptr<Ranks> ranks;
  /// For a list of devices, a context for each. Those are the ranks, and this one is alone.
  std::vector<Context> crew;
  /// How many different GPUs the ranks have.
  int cards = 1;
};

}  // namespace gridstride::runtime
