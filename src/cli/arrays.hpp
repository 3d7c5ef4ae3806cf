/// What the commands on .npy files share.
#pragma once

#include <filesystem>
#include <vector>

#include "cli/commands.hpp"
#include "io/npy.hpp"
#include "io/reports.hpp"

namespace gridstride::cli {

/// The inputs of one run, and where and in what precision it works.
struct ArrayJob {
  /// Checks the flags and the output file, and then reads the inputs.
  ArrayJob(const CommonFlags& common, std::vector<std::filesystem::path> inputs);

  /// An input as reals, in `as`.
  [[nodiscard]] io::HostArray real(std::size_t input, Element as) const;
  [[nodiscard]] io::ArrayRun run(double seconds) const;

  std::vector<std::filesystem::path> paths;
  Context context;
  std::vector<io::NpyFile> files;
  /// f32 or f64: the widest among the inputs.
  Element widest = Element::f32;
  /// That of --precision, or else `widest`.
  Element precision = Element::f32;
};

}  // namespace gridstride::cli
