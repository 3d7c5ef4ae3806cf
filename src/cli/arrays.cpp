#include "cli/arrays.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"
#include "runtime/placement.hpp"

namespace gridstride::cli {
namespace {

/// A pipe has no size, and so counts as long.
bool is_short_input(std::span<const std::filesystem::path> files, double seconds_a_gigabyte) {
  double bytes = 0;
  std::error_code no_size;
  for (const auto& file : files) bytes += static_cast<double>(std::filesystem::file_size(file, no_size));
  return runtime::ends_before_a_gpu_starts(1e-9 * bytes * seconds_a_gigabyte);
}

std::vector<std::filesystem::path> files_of(const std::vector<std::string>& inputs) {
  std::vector<std::filesystem::path> files(inputs.size());
  std::ranges::transform(inputs, files.begin(),
                         [](const std::string& name) { return io::ArrayName(name).file; });
  return files;
}

std::vector<std::string> axis_names(const io::StoredArray& array) {
  std::vector<std::string> names(array.dimensions.size());
  std::ranges::transform(array.dimensions, names.begin(),
                         [](const io::Dimension& axis) { return io::excerpt(axis.name); });
  return names;
}

/// One file may hold them in f32, and the other in f64.
bool same_coordinates(const io::Dimension& one, const io::Dimension& other) {
  const std::vector<double>& places = one.coordinates;
  const double rounding = 0x1p-22 * std::max(std::abs(places.front()), std::abs(places.back()));
  const double step = std::abs(places.back() - places.front()) / static_cast<double>(places.size());
  return std::ranges::equal(places, other.coordinates, [&](double a, double b) {
    return std::abs((one.origin - other.origin) + (a - b)) <= std::min(rounding, step / 8);
  });
}

}  // namespace

ArrayJob::ArrayJob(const CommonFlags& common, const std::vector<std::string>& inputs,
                   double seconds_a_gigabyte)
    : common(common),
      typed(inputs),
      paths(files_of(inputs)),
      context(
          context_for(common, [&](Context& /*cpu*/) { return is_short_input(paths, seconds_a_gigabyte); })) {
  if (common.precision && io::choose<Precision>("--precision", *common.precision) == Precision::f64)
    precision = Element::f64;
  if (common.leads()) check_output(common.output, paths);
  io::Share share;
  if (!common.ranks->alone()) share = [&](std::int64_t count) { return slab_of(context, count); };
  for (const std::string& name : typed) {
    if (real_of(files.emplace_back(io::read_array(io::ArrayName(name), share)).values.element) ==
        Element::f64)
      widest = Element::f64;
    require_same_order();
  }
  if (!common.precision) precision = widest;
}

std::size_t ArrayJob::add_input(const std::string& name) {
  const io::ArrayName input(typed.emplace_back(name));
  paths.push_back(input.file);
  check_output(common.output, paths);
  files.push_back(io::read_array(input));
  require_same_order();
  return files.size() - 1;
}

void ArrayJob::require_same_order() const {
  const auto last = axis_names(files.back());
  for (std::size_t k = 0; k + 1 < files.size(); ++k) {
    const auto other = axis_names(files[k]);
    require(other == last || !std::ranges::is_permutation(other, last),
            "{} has the axes ({}) and {} has ({}); they must be in one order", typed[k],
            fmt::join(other, ", "), typed[files.size() - 1], fmt::join(last, ", "));
  }
}

void ArrayJob::require_same_coordinates() const {
  std::map<std::string, std::pair<const io::Dimension*, std::size_t>> first_seen;
  for (std::size_t input = 0; input < files.size(); ++input) {
    for (const io::Dimension& axis : files[input].dimensions) {
      if (axis.coordinates.empty()) continue;
      const auto [earlier, owner] = first_seen.try_emplace(axis.name, &axis, input).first->second;
      require(same_coordinates(axis, *earlier), "{} and {} have different coordinates along '{}'",
              typed[owner], typed[input], io::excerpt(axis.name));
    }
  }
}

std::string ArrayJob::names() const {
  return fmt::to_string(fmt::join(typed, " and "));
}

int ArrayJob::axis_named(const std::string& flag, const std::string& text) const {
  const auto& axes = files[0].dimensions;
  if (const auto found = std::ranges::find(axes, text, &io::Dimension::name); found != axes.end())
    return static_cast<int>(found - axes.begin());
  require(axes.empty() || text.find_first_not_of("+-0123456789 ") == std::string::npos,
          "{}: {} has no axis '{}'; it has {}", flag, typed[0], io::excerpt(text),
          fmt::join(axis_names(files[0]), ", "));
  const double number = io::parse_number(flag, text);
  require(number == std::floor(number) && std::abs(number) <= max_rank,
          "{} must be the number of an axis, not {}", flag, io::excerpt(text));
  return static_cast<int>(number);
}

const io::Dimension* ArrayJob::coordinates_along(int axis) const {
  const int rank = files[0].values.rank();
  if (axis < -rank || axis >= rank) return nullptr;
  for (const io::StoredArray& file : files) {
    if (file.shape != files[0].shape || file.dimensions.empty()) continue;
    if (const io::Dimension& found = file.dimensions[(axis + rank) % rank]; !found.coordinates.empty())
      return &found;
  }
  return nullptr;
}

io::HostArray ArrayJob::working(std::size_t input, bool complex) const {
  if (files[input].remainders) common.warnings.warn(typed[input] + ": integers past 2^53 were rounded");
  return as(input, complex ? complex_of(precision) : precision);
}

io::HostArray ArrayJob::as(std::size_t input, Element element) const {
  return located(typed[input], [&] { return io::converted(files[input].values, element); });
}

void ArrayJob::deliver(const ConstView& result, const io::Facts& facts, double seconds) const {
  deliver(
      result, [&](io::Format format) { return io::array_report(format, result.shape, facts, run(seconds)); },
      [] {});
}

void ArrayJob::deliver(const ConstView& result, const Report& report,
                       const std::function<void()>& write_others) const {
  doubt_ending(common, "-o", common.output, ".npy");
  print(common, report, [&] {
    if (common.output) io::write_npy(*common.output, result);
    write_others();
  });
}

io::ArrayRun ArrayJob::run(double seconds) const {
  return io::ArrayRun::on(context, precision == Element::f32 ? Precision::f32 : Precision::f64, seconds,
                          common.warnings.all());
}

}  // namespace gridstride::cli
