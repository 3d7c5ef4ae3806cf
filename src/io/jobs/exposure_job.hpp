/// The tables of a job that only `exposure` reads.
#pragma once

#include "io/jobs/readers.hpp"
#include "io/jobs/toml_table.hpp"

namespace gridstride::io {

inline constexpr auto margin_payment_names = std::to_array<std::string_view>({"made", "suspended"});

/// Turns a job's dates into its model's years, and back.
class JobClock {
 public:
  explicit JobClock(const AnyJob& job);

  [[nodiscard]] std::optional<Date> today() const { return today_; }
  /// Refuses a date if the job has none of its own.
  [[nodiscard]] double time(Date date) const;
  /// Returns the time that is so long after today, on any day of the week.
  [[nodiscard]] double time(finance::Tenor tenor) const;
  /// Returns the nearest day, if the job has a date.
  [[nodiscard]] std::optional<Date> date(double time) const;

 private:
  std::optional<Date> today_;
  /// A Treasury curve's years are months over twelve. Others are Act/365.
  bool counts_months_ = false;
};

/// Reads a job with its `exposure`. An equity job then always has a `market`.
AnyJob exposure_job_from(const JobSource& source);
/// Reads a job, and also its `exposure` if it has any of those tables.
AnyJob whole_job_from(const JobSource& source, const TomlTable& top);

/// Makes the trades with these ids the job's proposed ones, in place of any that it had.
void propose_trades(AnyJob& job, std::span<const std::string> ids);

}  // namespace gridstride::io
