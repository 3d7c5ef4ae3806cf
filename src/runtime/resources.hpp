#pragma once

#include <memory>

#include "runtime/attachments.hpp"
#include "runtime/instruction_set.hpp"

namespace gridstride::runtime {

class Gpu;

/// What a Context owns.
struct Resources {
  int threads = 1;
  InstructionSet instruction_set = InstructionSet::sse2;
  /// Null on the CPU. Shared ownership only lets a build without CUDA leave the type incomplete.
  std::shared_ptr<Gpu> gpu;
  Attachments attached;
};

}  // namespace gridstride::runtime
