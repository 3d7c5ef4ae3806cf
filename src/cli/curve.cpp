#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "io/job_runs.hpp"
#include "io/text/dates.hpp"
#include "io/text/numbers.hpp"
#include "io/text/words.hpp"

namespace gridstride::cli {

ExitStatus run_curve(const CommonFlags& common, const CurveFlags& flags) {
  // A bootstrap always runs on the CPU in f64, but the flags must be as valid as for any command.
  if (common.precision) io::choose<Precision>("--precision", *common.precision);
  std::vector<std::filesystem::path> inputs{flags.file};
  io::CurveRequest request;
  if (flags.fixings) request.fixings = inputs.emplace_back(*flags.fixings);
  check_report_output(common, inputs);
  if (flags.date) request.date = io::parse_date("--date", *flags.date);
  if (flags.index) request.index = io::choose<Index>("--index", *flags.index);
  const auto volatility = io::parse_rate(flags.futures_volatility.value_or("0"));
  if (!volatility) refuse("--futures-volatility must be a normal volatility, such as 0.01 or 100bp");
  request.options.futures_volatility = *volatility;
  io::Source file(flags.file, flags.layout);
  if (flags.column) file.layout.columns["rate"] = *flags.column;

  const io::Reported result = io::run_curve_file(file, request, common.warnings.all()).first;
  check_device(common);
  print(common, result, [&] { write_output(common, result.report); });
  return done;
}

}  // namespace gridstride::cli
