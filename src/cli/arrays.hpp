/// What the commands on arrays share.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cli/common_flags.hpp"
#include "cli/output.hpp"
#include "io/arrays/npy.hpp"
#include "io/reports/reports.hpp"

namespace gridstride::cli {

/// The inputs of one run, and where and in what precision it works.
struct ArrayJob {
  /// Checks the flags and the output file, and then reads the inputs: under MPI, this rank's share of each.
  /// One core takes about `seconds_a_gigabyte` of input, by which an automatic device is chosen.
  ArrayJob(const CommonFlags& common, const std::vector<std::string>& inputs, double seconds_a_gigabyte);

  /// Adds an input that has no say in the precision, and returns its number.
  std::size_t add_input(const std::string& name);
  /// Returns the names of the inputs, to put before a refusal.
  [[nodiscard]] std::string names() const;

  /// Returns the axis of the first input that a flag names: by a number, or by a NetCDF dimension's name.
  [[nodiscard]] int axis_named(const std::string& flag, const std::string& text) const;
  /// Returns an axis of the first input that has coordinates along it, or null.
  [[nodiscard]] const io::Dimension* coordinates_along(int axis) const;

  /// Refuses inputs that have other coordinates along a dimension of one name.
  void require_same_coordinates() const;

  /// An input in `precision`.
  [[nodiscard]] io::HostArray working(std::size_t input, bool complex) const;
  [[nodiscard]] io::HostArray as(std::size_t input, Element element) const;
  [[nodiscard]] io::ArrayRun run(double seconds) const;

  /// These write the output file and any others, and print the report.
  void deliver(const ConstView& result, const io::Facts& facts, double seconds) const;
  void deliver(const ConstView& result, const Report& report,
               const std::function<void()>& write_others) const;

  const CommonFlags& common;
  /// The inputs as they were typed, and their files.
  std::vector<std::string> typed;
  std::vector<std::filesystem::path> paths;
  Context context;
  std::vector<io::StoredArray> files;
  /// f32 or f64: the widest among the inputs.
  Element widest = Element::f32;
  /// Returns the precision of --precision, or else `widest`.
  Element precision = Element::f32;

 private:
  /// Refuses the last input if it has another's dimensions in a different order.
  void require_same_order() const;
};

}  // namespace gridstride::cli
