#include "finance/equity/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace gridstride::finance::equity {
namespace {

constexpr int max_steps = 500'000;
constexpr std::int64_t max_schedule_dates = 5'000'000;
constexpr std::int64_t max_exercise_dates = 2'000'000;

std::int64_t spacing_key(double spacing) {
  return std::llround(spacing * 1e14);
}

/// Rounds a time to about 30 ms, so that dates that differ only by rounding error share a point.
std::int64_t time_key(double time) {
  return std::llround(time * 1e9);
}

/// Returns the steps a year, or 0 if any length is exact. Heston steps are kept short relative to 1 / kappa
/// and 1 / xi, whatever was asked for, so that the martingale correction always exists.
double steps_in_a_year(const EquityModel& model, double asked) {
  const auto* heston = std::get_if<Heston>(&model);
  return heston != nullptr ? std::max({asked, 4 * heston->xi, 4 * heston->kappa}) : 0;
}

}  // namespace

Timeline::Timeline(const EquityModel& model, std::span<const Contract> book, double steps_per_year)
    : steps_per_year_(steps_per_year), decides_at_expiry_(std::holds_alternative<Heston>(model)) {
  require(steps_per_year >= 1 && steps_per_year <= 1e5, "steps_per_year is {}; it must be from 1 to 100000",
          steps_per_year);
  std::int64_t exercises = 0;
  for (const Contract& contract : book) {
    if (contract.known) continue;
    add_schedule(contract.expiry / contract.dates, contract.dates);
    if (contract.exercise == EarlyExercise::on_dates) exercises += contract.dates;
    if (contract.exercise != EarlyExercise::any_time) continue;
    add_schedule(1 / steps_per_year, exercises_before_expiry(contract));
    exercises += 2 + exercises_before_expiry(contract);
  }
  require(exercises <= max_exercise_dates,
          "the book has {} exercise dates in all; it may have {}. Split it, or lower steps_per_year",
          exercises, max_exercise_dates);

  std::vector<std::pair<double, int*>> dates;
  for (auto& [key, schedule] : schedules_) {
    require(std::ssize(dates) + schedule.count <= max_schedule_dates,
            "the book's schedules have more than {} dates; split it", max_schedule_dates);
    schedule.points.resize(schedule.count);
    for (int k = 0; k < schedule.count; ++k)
      dates.emplace_back((k + 1) * schedule.spacing, &schedule.points[k]);
  }
  std::ranges::sort(dates, {}, [](const auto& date) { return date.first; });
  const double rate = steps_in_a_year(model, steps_per_year);
  for (const auto& [time, point] : dates) {
    if (const double start = times_.back(); time_key(time) != time_key(start)) {
      const double count = std::max(std::ceil(((time - start) * rate) - 1e-6), 1.0);
      require(steps() + count <= max_steps,
              "a path would take more than {} steps; split the book, or lower steps_per_year", max_steps);
      // Steps that differ only by rounding are made equal, so that a kernel can take them as one run.
      double length = (time - start) / count;
      if (steps() > 0 && std::abs(length - lengths_.back()) < 1e-10 * length) length = lengths_.back();
      for (int k = 1; k <= count; ++k) {
        lengths_.push_back(length);
        times_.push_back(k == count ? time : start + (k * lengths_.back()));
      }
    }
    *point = steps();
  }
}

void Timeline::add_schedule(double spacing, int count) {
  Schedule& schedule = schedules_[spacing_key(spacing)];
  schedule.spacing = std::max(schedule.spacing, spacing);
  schedule.count = std::max(schedule.count, count);
}

std::span<const int> Timeline::points(double spacing, int count) const {
  return std::span(schedules_.at(spacing_key(spacing)).points).first(count);
}

int Timeline::exercises_before_expiry(const Contract& american) const {
  return std::max(static_cast<int>(std::ceil((american.expiry * steps_per_year_) - 1e-3)) - 1, 0);
}

std::span<const int> Timeline::dates(const Contract& contract) const {
  return points(contract.expiry / contract.dates, contract.dates);
}

std::vector<int> Timeline::exercises(const Contract& contract) const {
  std::vector<int> found;
  if (!is_early(contract)) return found;
  const auto append = [&](std::span<const int> more) { found.insert(found.end(), more.begin(), more.end()); };
  if (contract.exercise == EarlyExercise::any_time) {
    found.push_back(0);
    append(points(1 / steps_per_year_, exercises_before_expiry(contract)));
  }
  append(dates(contract));
  if (!decides_at_expiry_) found.pop_back();
  return found;
}

}  // namespace gridstride::finance::equity
