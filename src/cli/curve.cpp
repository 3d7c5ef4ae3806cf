#include <array>
#include <chrono>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "gridstride/files.hpp"
#include "io/dates.hpp"
#include "io/words.hpp"

namespace gridstride::cli {

ExitStatus run_curve(const CommonFlags& common, const CurveFlags& flags) {
  // A bootstrap always runs on the CPU in f64, but the flags must be as valid as for any command.
  if (common.precision) io::choose<Precision>("--precision", *common.precision);
  check_output(common, std::array{std::filesystem::path(flags.file)});
  const auto date = flags.date ? std::optional(io::parse_date("--date", *flags.date)) : std::nullopt;

  const auto start = std::chrono::steady_clock::now();
  const DatedCurve curve = read_treasury_curve(flags.file, date);
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  ContextOptions options = common.context;
  if (options.device == "auto") options.device = "cpu";
  const Context checked(options);
  emit(common, [&](io::Format format) { return io::curve_report(format, curve, seconds); });
  return done;
}

}  // namespace gridstride::cli
