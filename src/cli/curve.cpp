#include "cli/command_set.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "io/jobs/job_runs.hpp"
#include "io/text/dates.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {
namespace {

struct CurveFlags {
  std::string file;
  std::optional<std::string> date;
  std::optional<std::string> index;
  std::optional<std::string> fixings;
  std::optional<std::string> futures_volatility;
  std::optional<std::string> compounding;
  std::optional<std::string> column;
  FileLayout layout;
};

ExitStatus run_curve(const CommonFlags& common, const CurveFlags& flags) {
  // A bootstrap always runs on the CPU in f64, but the flags must be as valid as for any command.
  if (common.precision) io::choose<Precision>("--precision", *common.precision);
  std::vector<std::filesystem::path> inputs{flags.file};
  io::CurveRequest request;
  if (flags.fixings) request.fixings = inputs.emplace_back(*flags.fixings);
  check_report_output(common, inputs);
  if (flags.date) request.date = io::parse_date("--date", *flags.date);
  if (flags.index) request.index = io::parse_index("--index", *flags.index);
  if (flags.compounding) request.compounding = io::parse_compounding("--compounding", *flags.compounding);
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

}  // namespace

void declare_curve(CommandSet& commands) {
  auto [command, flags] = commands.add<CurveFlags>(
      "curve", "Bootstrap discount factors from Treasury yields or swap quotes", Spreads::no, run_curve);
  add_argument(command, "file", "FILE.csv", flags.file,
               "The Treasury's daily par yields, or an index's swaps, deposits, futures or zero rates");
  add_value(command, "--index", "NAME", flags.index,
            "SOFR, ESTR, SONIA, TONA, SARON, FEDFUNDS, EURIBOR3M or EURIBOR6M");
  add_value(command, "--date", "YYYY-MM-DD", flags.date, "The day to use (default: the newest)");
  add_value(command, "--fixings", "FILE.csv", flags.fixings,
            "The index's past rates, for futures that have begun");
  add_value(command, "--futures-volatility", "VOL", flags.futures_volatility,
            "For the futures' convexity, such as 100bp (default: none)");
  add_value(command, "--compounding", "HOW", flags.compounding,
            "Of zero rates: continuous, annual, semiannual, quarterly or monthly");
  add_value(command, "--column", "NAME", flags.column,
            "The heading of the rates, where several could be meant");
  add_list(command, "--ignore", "A,B", flags.layout.ignore, "The headings of columns to leave out");
  add_value(command, "--unit", "UNIT", flags.layout.unit, "Of rates that have none: %, bp or decimal");
  add_value(command, "--dates", "ORDER", flags.layout.dates,
            "day-first or month-first, where the file could be either");
  command.footer(
      "The bootstrap always runs on the CPU, in f64.\n\n"
      "Example:\n  gridstride curve examples/rates/treasury.csv --date 2023-10-06");
  commands.offer("--index", io::names_of<Index>);
  commands.offer("--compounding", {"continuous", "annual", "semiannual", "quarterly", "monthly"});
  commands.offer("--unit", {"%", "bp", "decimal"});
  commands.offer("--dates", {"day-first", "month-first"});
  commands.add_common_flags(unused_precision_help, report_help);
}

}  // namespace gridstride::cli
