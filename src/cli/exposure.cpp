/// The `exposure` command.
#include "cli/book_flags.hpp"
#include "cli/launch.hpp"
#include "cli/output.hpp"
#include "core/require.hpp"
#include "io/jobs/exposure_job.hpp"

namespace gridstride::cli {
namespace {

struct ExposureFlags : BookFlags {
  std::vector<std::string> new_trades;
};

ExitStatus run_exposure(const CommonFlags& common, const ExposureFlags& flags) {
  io::AnyJob job = io::exposure_job_from(source_of(common, flags));
  if (!flags.new_trades.empty()) located("--new-trade", [&] { io::propose_trades(job, flags.new_trades); });
  prepare_book_job(common, flags, job);
  Context context(common.context);
  return run_book_job(common, flags, [&](const io::PriceOptions& options) {
    return io::run_exposure_job(context, std::move(job), flags.job, options);
  });
}

}  // namespace

void declare_exposure(CommandSet& commands) {
  auto [command, flags] = commands.add<ExposureFlags>(
      "exposure", "Find each netting set's exposure and CVA, with its risk to every quote", Spreads::yes,
      run_exposure);
  add_book_flags(commands, command, flags,
                 {.target = "total CVA",
                  .per_trade = "Find each trade's share in a book of over 100 trades too",
                  .full = "netting set, date, risk and trade"});
  add_value(command, "--new-trade", "ID", flags.new_trades,
            "Also find what this trade of the book adds to CVA (repeatable)")
      ->allow_extra_args(false);
  command.footer(
      "Flags override the job. Ctrl-C prints the estimate so far.\n\n"
      "Example:\n  gridstride exposure examples/exposure/job.toml --report exposure.html");
  commands.add_common_flags("Of the paths: f32 (the default) or f64", report_help);
}

}  // namespace gridstride::cli
