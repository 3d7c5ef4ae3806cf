/// The `price` command.
#include <algorithm>

#include "cli/book_flags.hpp"
#include "cli/launch.hpp"
#include "core/require.hpp"
#include "io/jobs/short_jobs.hpp"

namespace gridstride::cli {
namespace {

struct PriceFlags : BookFlags {
  std::optional<bool> control_variates;
  bool ladder = false;
};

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

ExitStatus run_price(const CommonFlags& common, const PriceFlags& flags) {
  io::AnyJob job = io::job_from(source_of(common, flags));
  const auto apply_own_flags = [&](auto& given) {
    given.simulation.control_variates = flags.control_variates.value_or(given.simulation.control_variates);
    if (flags.ladder) set_ladders(given);
    if (flags.cash_flows) ask_for_cash_flows(given);
  };
  std::visit(apply_own_flags, job);
  prepare_book_job(common, flags, job);
  Context context = context_for(common, [&](Context& cpu) { return io::is_short_price(cpu, job); });
  return run_book_job(common, flags, [&](const io::PriceOptions& options) {
    return io::run_price_job(context, std::move(job), flags.job, options);
  });
}

}  // namespace

void declare_price(CommandSet& commands) {
  auto [command, flags] = commands.add<PriceFlags>(
      "price", "Price a rates or equity book by Monte Carlo, with every Greek", Spreads::yes, run_price);
  add_book_flags(commands, command, flags,
                 {.target = "price",
                  .per_trade = "Also find each trade's own Greeks (a pass for each)",
                  .full = "risk, trade and cash flow"});
  add_switch(command, "control-variates", flags.control_variates,
             "Correct prices by payoffs of known mean (the default)", "Leave prices uncorrected");
  command.add_flag("--ladder", flags.ladder,
                   "Reprice at shifts each way: of the curve, or for equity of spots and volatilities");
  add_value(command, "--cash-flows", "FILE.csv", flags.cash_flows,
            "Rates and scripts: also write every payment that is to come");
  command.footer(
      "Flags override the job. Ctrl-C prints the estimate so far.\n\n"
      "Example:\n  gridstride price examples/desk/job.toml --ladder --report risk.html\n"
      "  gridstride price examples/equity/heston.toml --target-error 0.5");
  commands.add_common_flags("Of the paths: f32 (the default) or f64", report_help);
}

}  // namespace gridstride::cli
