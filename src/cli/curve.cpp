#include <array>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "gridstride/files.hpp"
#include "io/dates.hpp"
#include "io/words.hpp"
#include "runtime/stopwatch.hpp"

namespace gridstride::cli {

ExitStatus run_curve(const CommonFlags& common, const CurveFlags& flags) {
  // A bootstrap always runs on the CPU in f64, but the flags must be as valid as for any command.
  if (common.precision) io::choose<Precision>("--precision", *common.precision);
  check_output(common.output, std::array{std::filesystem::path(flags.file)});
  const auto date = flags.date ? std::optional(io::parse_date("--date", *flags.date)) : std::nullopt;

  const auto index = flags.index ? std::optional(io::choose<Index>("--index", *flags.index)) : std::nullopt;
  const runtime::Stopwatch stopwatch;
  const Curve curve = read_curve(flags.file, date, index);
  const double seconds = stopwatch.seconds();

  check_device(common);
  const auto run = io::ArrayRun::on(Context::cpu(1), Precision::f64, seconds);
  const Report report = [&](io::Format format) { return io::curve_report(format, curve, run); };
  print(common, report, [&] { write_output(common, report); });
  return done;
}

}  // namespace gridstride::cli
