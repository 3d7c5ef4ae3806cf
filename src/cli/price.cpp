/// The `price` command.
#include <algorithm>

#include "cli/command_set.hpp"
#include "cli/job_flags.hpp"
#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "core/require.hpp"
#include "io/files/file.hpp"
#include "io/jobs/job_runs.hpp"
#include "io/jobs/readers.hpp"
#include "io/jobs/short_jobs.hpp"
#include "io/text/numbers.hpp"
#include "io/text/strings.hpp"

namespace gridstride::cli {
namespace {

struct PriceFlags : JobFlags {
  std::optional<std::string> greeks;
  std::optional<std::string> target_error;
  std::optional<std::string> steps_per_year;
  std::optional<bool> antithetic;
  std::optional<bool> control_variates;
  bool per_trade = false;
  bool ladder = false;
  bool full = false;
  std::optional<std::string> report;
  std::optional<std::string> cash_flows;
};

void apply(const CommonFlags& common, const PriceFlags& flags, Simulation& simulation) {
  if (flags.target_error) {
    simulation.target_error = io::parse_number("--target-error", *flags.target_error);
    simulation.paths.reset();  // the job's count is no limit on a flag
  }
  apply_job_flags(common, flags, simulation);
  if (flags.greeks) simulation.greeks = io::choose<Greeks>("--greeks", *flags.greeks);
  if (flags.steps_per_year)
    simulation.steps_per_year = io::parse_number("--steps-per-year", *flags.steps_per_year);
  simulation.antithetic = flags.antithetic.value_or(simulation.antithetic);
  simulation.control_variates = flags.control_variates.value_or(simulation.control_variates);
  simulation.per_trade = simulation.per_trade || flags.per_trade;
}

void set_ladders(PriceJob& job) {
  job.simulation.ladder = {-0.01, -0.005, -0.0025, -0.001, 0.001, 0.0025, 0.005, 0.01};
}

void set_ladders(EquityJob& job) {
  io::use_a_market(job);
  job.ladders = {.spot = {-0.2, -0.1, -0.05, -0.02, -0.01, 0.01, 0.02, 0.05, 0.1, 0.2},
                 .volatility = {-0.05, -0.02, -0.01, 0.01, 0.02, 0.05}};
}

void ask_for_cash_flows(PriceJob& job) {
  job.cash_flows = true;
}

void ask_for_cash_flows(EquityJob& job) {
  const auto scripts = std::ranges::count(job.book, OptionType::script, &Option::type);
  require(scripts > 0, "--cash-flows is for rates and for scripts, and this is an equity job with no script");
  if (scripts < std::ssize(job.book))
    job.warnings.emplace_back("in an equity job, only scripted trades have their cash flows listed");
}

template <class Job>
ExitStatus run_job(const CommonFlags& common, const PriceFlags& flags, Job& job) {
  constexpr bool equity = std::is_same_v<Job, EquityJob>;
  require(!equity || !flags.scheme, "--scheme is for rates, and this is an equity job");
  require(equity || !flags.steps_per_year, "--steps-per-year is for equity, and this is a rates job");
  apply(common, flags, job.simulation);
  if (flags.ladder) set_ladders(job);
  require_same_files(common, job.sources);
  check_report_output(common, job.sources);
  if (flags.cash_flows) ask_for_cash_flows(job);
  if (common.leads()) check_output(flags.report, job.sources);
  if (common.leads()) check_output(flags.cash_flows, job.sources);
  check_apart({{"-o", common.output}, {"--report", flags.report}, {"--cash-flows", flags.cash_flows}});
  doubt_ending(common, "--cash-flows", flags.cash_flows, ".csv");
  doubt_ending(common, "--report", flags.report, ".html");
  common.warnings.warn(job.warnings);
  job.warnings = common.warnings.all();

  io::AnyJob any = std::move(job);
  Context context = context_for(common, [&](Context& cpu) { return io::is_short_price(cpu, any); });
  const io::Reported result = [&] {
    Progress progress;
    return io::run_price_job(context, std::move(any), flags.job,
                             {progress.callback(), progress.training_callback(), flags.full});
  }();
  print(common, result, [&] {
    write_output(common, result.report);
    if (flags.report) io::write_whole(*flags.report, result.page());
    if (flags.cash_flows) io::write_whole(*flags.cash_flows, result.cash_flows());
  });
  return result.partial ? interrupted : done;
}

ExitStatus run_price(const CommonFlags& common, const PriceFlags& flags) {
  auto job = io::job_from(source_of(common, flags));
  return std::visit([&](auto& given) { return run_job(common, flags, given); }, job);
}

/// Adds a flag and its opposite, of which the last one typed counts.
void add_switch(CLI::App& command, const std::string& name, std::optional<bool>& value, const std::string& on,
                const std::string& off) {
  command.add_flag_callback("--" + name, [&value] { value = true; }, on)->trigger_on_parse();
  command.add_flag_callback("--no-" + name, [&value] { value = false; }, off)->trigger_on_parse();
}

}  // namespace

void declare_price(CommandSet& commands) {
  auto [command, flags] = commands.add<PriceFlags>(
      "price", "Price a rates or equity book by Monte Carlo, with every Greek", Spreads::yes, run_price);
  add_job_flags(commands, command, flags, "Paths to simulate, such as 1e6 (default: the job's, or 100000)",
                "philox (the default) or sobol");
  command.get_option("--paths")->check(from(1));
  add_value(command, "--greeks", "WHICH", flags.greeks, "none, delta or all (the default)");
  add_value(command, "--target-error", "E", flags.target_error,
            "Run until the price's error is below this; --paths is then a limit");
  add_switch(command, "antithetic", flags.antithetic, "Pair each path with its mirror image",
             "Keep paths unpaired (the default)");
  add_switch(command, "control-variates", flags.control_variates,
             "Correct prices by payoffs of known mean (the default)", "Leave prices uncorrected");
  add_value(command, "--steps-per-year", "N", flags.steps_per_year,
            "Equity: fix Heston's steps and an American's exercise dates");
  command.add_flag("--per-trade", flags.per_trade, "Also find each trade's own Greeks (a pass for each)");
  command.add_flag("--ladder", flags.ladder,
                   "Reprice at shifts each way: of the curve, or for equity of spots and volatilities");
  command.add_flag("--full", flags.full,
                   "List every risk, trade and cash flow in the table, not only the largest");
  add_value(command, "--report", "FILE.html", flags.report, "Also write a self-contained HTML page");
  add_value(command, "--cash-flows", "FILE.csv", flags.cash_flows,
            "Rates and scripts: also write every payment that is to come");
  command.footer(
      "Flags override the job. Ctrl-C prints the estimate so far.\n\n"
      "Example:\n  gridstride price examples/desk/job.toml --ladder --report risk.html\n"
      "  gridstride price examples/equity/heston.toml --target-error 0.5");
  commands.offer("--greeks", io::names_of<Greeks>);
  commands.add_common_flags("Of the paths: f32 (the default) or f64", report_help);
}

}  // namespace gridstride::cli
