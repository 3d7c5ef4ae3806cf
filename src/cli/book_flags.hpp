/// The flags that `price` and `exposure` share, and what both do with them.
#pragma once

#include "cli/job_flags.hpp"
#include "io/jobs/job_runs.hpp"

namespace gridstride::cli {

struct BookFlags : JobFlags {
  std::optional<std::string> greeks;
  std::optional<std::string> target_error;
  std::optional<std::string> steps_per_year;
  std::optional<bool> antithetic;
  bool per_trade = false;
  bool full = false;
  std::optional<std::string> report;
  /// Only `price` has a flag for this.
  std::optional<std::string> cash_flows;
};

/// The words of the help that differ between the commands.
struct BookHelp {
  /// This is the number whose error --target-error bounds.
  std::string target;
  std::string per_trade;
  /// This is what --full lists.
  std::string full;
};
void add_book_flags(CommandSet& commands, CLI::App& command, BookFlags& flags, const BookHelp& help);

/// Adds a flag and its opposite, of which the last one typed counts.
void add_switch(CLI::App& command, const std::string& name, std::optional<bool>& value, const std::string& on,
                const std::string& off);

/// Lays the flags over the job, checks the output files, and shows the job's warnings.
void prepare_book_job(const CommonFlags& common, const BookFlags& flags, io::AnyJob& job);

/// Calls `run` with a progress bar, and then prints the result and writes its files.
ExitStatus run_book_job(const CommonFlags& common, const BookFlags& flags,
                        const std::function<io::Reported(const io::PriceOptions&)>& run);

}  // namespace gridstride::cli
