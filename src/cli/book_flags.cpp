#include "cli/book_flags.hpp"

#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {
namespace {

void apply_book_flags(const CommonFlags& common, const BookFlags& flags, Simulation& simulation) {
  if (flags.target_error) {
    simulation.target_error = io::parse_number("--target-error", *flags.target_error);
    simulation.paths.reset();  // the job's count is no limit on a flag
  }
  apply_job_flags(common, flags, simulation);
  if (flags.greeks) simulation.greeks = io::choose<Greeks>("--greeks", *flags.greeks);
  if (flags.steps_per_year)
    simulation.steps_per_year = io::parse_number("--steps-per-year", *flags.steps_per_year);
  simulation.antithetic = flags.antithetic.value_or(simulation.antithetic);
  simulation.per_trade = simulation.per_trade || flags.per_trade;
}

void check_book_files(const CommonFlags& common, const BookFlags& flags,
                      std::span<const std::filesystem::path> sources) {
  require_same_files(common, sources);
  check_report_output(common, sources);
  if (common.leads()) check_output(flags.report, sources);
  if (common.leads()) check_output(flags.cash_flows, sources);
  check_apart({{"-o", common.output}, {"--report", flags.report}, {"--cash-flows", flags.cash_flows}});
  doubt_ending(common, "--cash-flows", flags.cash_flows, ".csv");
  doubt_ending(common, "--report", flags.report, ".html");
}

}  // namespace

void add_book_flags(CommandSet& commands, CLI::App& command, BookFlags& flags, const BookHelp& help) {
  add_job_flags(commands, command, flags, "Paths to simulate, such as 1e6 (default: the job's, or 100000)",
                "philox (the default) or sobol");
  command.get_option("--paths")->check(from(1));
  add_value(command, "--greeks", "WHICH", flags.greeks, "none, delta or all (the default)");
  add_value(command, "--target-error", "E", flags.target_error,
            fmt::format("Run until the {}'s error is below this; --paths is then a limit", help.target));
  add_switch(command, "antithetic", flags.antithetic, "Pair each path with its mirror image",
             "Keep paths unpaired (the default)");
  add_value(command, "--steps-per-year", "N", flags.steps_per_year,
            "Equity: fix Heston's steps and an American's exercise dates");
  command.add_flag("--per-trade", flags.per_trade, help.per_trade);
  const std::string full_help = fmt::format("List every {} in the table, not only the largest", help.full);
  command.add_flag("--full", flags.full, full_help);
  add_value(command, "--report", "FILE.html", flags.report, "Also write a self-contained HTML page");
  commands.offer("--greeks", io::names_of<Greeks>);
}

void add_switch(CLI::App& command, const std::string& name, std::optional<bool>& value, const std::string& on,
                const std::string& off) {
  command.add_flag_callback("--" + name, [&value] { value = true; }, on)->trigger_on_parse();
  command.add_flag_callback("--no-" + name, [&value] { value = false; }, off)->trigger_on_parse();
}

void prepare_book_job(const CommonFlags& common, const BookFlags& flags, io::AnyJob& job) {
  const bool equity = std::holds_alternative<EquityJob>(job);
  require(!equity || !flags.scheme, "--scheme is for rates, and this is an equity job");
  require(equity || !flags.steps_per_year, "--steps-per-year is for equity, and this is a rates job");
  const auto prepare = [&](auto& given) {
    apply_book_flags(common, flags, given.simulation);
    check_book_files(common, flags, given.sources);
    common.warnings.warn(given.warnings);
    given.warnings = common.warnings.all();
  };
  std::visit(prepare, job);
}

ExitStatus run_book_job(const CommonFlags& common, const BookFlags& flags,
                        const std::function<io::Reported(const io::PriceOptions&)>& run) {
  const io::Reported result = [&] {
    Progress progress;
    return run({progress.callback(), progress.training_callback(), flags.full});
  }();
  print(common, result, [&] {
    write_output(common, result.report);
    if (flags.report) io::write_whole(*flags.report, result.page());
    if (flags.cash_flows) io::write_whole(*flags.cash_flows, result.cash_flows());
  });
  return result.partial ? interrupted : done;
}

}  // namespace gridstride::cli
