#include "cli/arrays.hpp"

#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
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

}  // namespace

ArrayJob::ArrayJob(const CommonFlags& common, std::vector<std::filesystem::path> inputs,
                   double seconds_a_gigabyte)
    : common(common), paths(std::move(inputs)), context(context_for(common, [&](Context& /*cpu*/) {
        return is_short_input(paths, seconds_a_gigabyte);
      })) {
  if (common.precision && io::choose<Precision>("--precision", *common.precision) == Precision::f64)
    precision = Element::f64;
  if (common.leads()) check_output(common.output, paths);
  io::Share share;
  if (!common.ranks->alone()) share = [&](std::int64_t count) { return slab_of(context, count); };
  for (const auto& path : paths) {
    if (real_of(files.emplace_back(io::read_npy(path, share)).values.element) == Element::f64)
      widest = Element::f64;
  }
  if (!common.precision) precision = widest;
}

std::size_t ArrayJob::add_input(const std::filesystem::path& path) {
  paths.push_back(path);
  check_output(common.output, paths);
  files.push_back(io::read_npy(path));
  return files.size() - 1;
}

std::string ArrayJob::names() const {
  std::string text;
  for (const auto& path : paths) text += (text.empty() ? "" : " and ") + path.string();
  return text;
}

io::HostArray ArrayJob::working(std::size_t input, bool complex) const {
  if (files[input].remainders)
    common.warnings.warn(paths[input].string() + ": integers past 2^53 were rounded");
  return as(input, complex ? complex_of(precision) : precision);
}

io::HostArray ArrayJob::as(std::size_t input, Element element) const {
  return located(paths[input].string(), [&] { return io::converted(files[input].values, element); });
}

void ArrayJob::deliver(const ConstView& result, const io::Facts& facts, double seconds,
                       const std::function<void()>& write_others) const {
  const Report report = [&](io::Format format) {
    return io::array_report(format, result.shape, facts, run(seconds));
  };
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
