/// The times at which a netting set's exposure is measured, and those at which it must be valued for that.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "gridstride/exposure.hpp"

namespace gridstride::finance::exposure {

/// Times that differ by less than this many years are one time.
inline constexpr double instant = 1e-9;

/// Throws InputError unless the settings are valid for a book of this many trades.
void check_settings(const ExposureSettings& settings, std::size_t trades);

/// Returns the position of the first of some ordered times that is not before `time`, or else their number.
int first_from(std::span<const double> times, double time);

/// Puts times in order, and keeps one of any that are within an instant of each other.
void keep_distinct(std::vector<double>& times);

struct Schedule {
  /// It appends the times at which one of the book's trades may pay, in any order.
  using ListPayments = std::function<void(std::size_t trade, std::vector<double>& times)>;

  Schedule(const ExposureSettings& settings, const NettingSet& set, const ListPayments& list_payments);

  /// The positions among `times` of a date of the profile, and of the last margin call that counts there.
  /// Without collateral the two are the same.
  struct Closeout {
    int now;
    int call;
  };

  /// These are the times of the profile.
  std::vector<double> dates;
  /// The set is valued at these times, of which the first is today.
  std::vector<double> times;
  /// The set can have no exposure from this time on.
  double end = 0;
  /// There is one for each date before that.
  std::vector<Closeout> closeouts;
};

/// Warns of the sets for which the job's own dates stop well short of the end. Each set has a schedule.
void warn_of_dates(const ExposureSettings& settings, std::span<const Schedule> schedules,
                   std::vector<std::string>& warnings);

}  // namespace gridstride::finance::exposure
