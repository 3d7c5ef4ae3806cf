#include "cli/arrays.hpp"

#include "cli/output.hpp"
#include "core/require.hpp"
#include "core/views.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {

ArrayJob::ArrayJob(const CommonFlags& common, std::vector<std::filesystem::path> inputs)
    : common(common), paths(std::move(inputs)), context(common.context) {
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
