/// What the commands on .npy files share.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cli/common_flags.hpp"
#include "io/arrays/npy.hpp"
#include "io/reports/reports.hpp"

namespace gridstride::cli {

/// The inputs of one run, and where and in what precision it works.
struct ArrayJob {
  /// Checks the flags and the output file, and then reads the inputs: under MPI, this rank's share of each.
  /// One core takes about `seconds_a_gigabyte` of input, by which an automatic device is chosen.
  ArrayJob(const CommonFlags& common, std::vector<std::filesystem::path> inputs, double seconds_a_gigabyte);

  /// Adds an input that has no say in the precision, and returns its number.
  std::size_t add_input(const std::filesystem::path& path);
  /// Returns the names of the inputs, to put before a refusal.
  [[nodiscard]] std::string names() const;

  /// An input in `precision`.
  [[nodiscard]] io::HostArray working(std::size_t input, bool complex) const;
  [[nodiscard]] io::HostArray as(std::size_t input, Element element) const;
  [[nodiscard]] io::ArrayRun run(double seconds) const;

  /// Writes the output file and any others, and prints the report.
  void deliver(
      const ConstView& result, const io::Facts& facts, double seconds,
      const std::function<void()>& write_others = [] {}) const;

  const CommonFlags& common;
  std::vector<std::filesystem::path> paths;
  Context context;
  std::vector<io::NpyFile> files;
  /// f32 or f64: the widest among the inputs.
  Element widest = Element::f32;
  /// Returns the precision of --precision, or else `widest`.
  Element precision = Element::f32;
};

}  // namespace gridstride::cli
