#include "finance/equity/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "core/require.hpp"

namespace gridstride::finance::equity {
namespace {

constexpr std::int64_t max_schedule_dates = 5'000'000;

std::int64_t spacing_key(double spacing) {
  return std::llround(spacing * 1e14);
}

}  // namespace

std::int64_t time_key(double time) {
  return std::llround(time * 1e9);
}

void check_steps_per_year(double asked) {
  require(asked == 0 || (asked >= 1 && asked <= 1e5),
          "steps_per_year is {}; it must be from 1 to 100000, or 0 for the engine's choice", asked);
}

double steps_in_a_year(const EquityModel& model, const Simulation& simulation, double expiry) {
  const auto* heston = std::get_if<Heston>(&model);
  if (heston == nullptr) return 0;
  // Whatever was asked for, steps stay short relative to 1 / kappa and 1 / xi, so that the martingale
  // correction always exists.
  const double least = 4 * std::max(heston->xi, heston->kappa);
  constexpr double usual = 50;
  if (simulation.steps_per_year > 0) return std::max(simulation.steps_per_year, least);
  if (simulation.normals) return std::max(usual, least);
  // These are where the bias of Europeans and digitals fell under a third of their errors at 100,000 paths.
  // The variance can fall to zero in a time of about its own size over xi².
  const double to_zero =
      std::min(2.5 * heston->xi * heston->xi * expiry / expected_variance(model, expiry), 250.0);
  const double enough = std::max({24 / expiry, 8 * heston->kappa, to_zero});
  // The bias is of second order, and half the step takes it under 0.05% of a price.
  return std::max(
      {least, usual,
       std::min(is_precise(simulation) ? 2 * enough : enough, Timeline::max_steps / (5 * expiry))});
}

Timeline::Timeline(const EquityModel& model, std::span<const Contract> book, const Simulation& simulation) {
  check_steps_per_year(simulation.steps_per_year);
  // For each expiry, the steps a year that it or any later one needs.
  std::map<std::int64_t, double> needs;
  for (const Contract& contract : book) {
    if (!is_simulated(contract)) continue;
    Schedule& schedule = schedules_[spacing_key(contract.expiry / contract.dates)];
    schedule.spacing = std::max(schedule.spacing, contract.expiry / contract.dates);
    schedule.count = std::max(schedule.count, contract.dates);
    needs[time_key(contract.expiry) + 1] = steps_in_a_year(model, simulation, contract.expiry);
  }
  double most = 0;
  for (auto need = needs.end(); need != needs.begin();) {
    --need;
    need->second = most = std::max(most, need->second);
  }

  std::vector<std::pair<double, int*>> dates;
  for (auto& [key, schedule] : schedules_) {
    require(std::ssize(dates) + schedule.count <= max_schedule_dates,
            "the book's schedules have more than {} dates; split it", max_schedule_dates);
    schedule.points.resize(schedule.count);
    for (int k = 0; k < schedule.count; ++k)
      dates.emplace_back((k + 1) * schedule.spacing, &schedule.points[k]);
  }
  std::ranges::sort(dates, {}, [](const auto& date) { return date.first; });
  for (const auto& [time, point] : dates) {
    if (time_key(time) != time_key(times_.back()))
      step_to(time, needs.lower_bound(std::min(time_key(time), needs.rbegin()->first))->second);
    *point = steps();
  }
}

void Timeline::step_to(double time, double steps_a_year) {
  const double start = times_.back();
  const double count = std::max(std::ceil(((time - start) * steps_a_year) - 1e-6), 1.0);
  require(steps() + count <= max_steps,
          "a path would take more than {} steps; split the book, or lower steps_per_year", max_steps);
  if (2 * (time - start) * steps_a_year > 1) has_spare_steps_ = false;
  // Steps that differ only by rounding are made equal, so that a kernel can take them as one run.
  double length = (time - start) / count;
  if (steps() > 0 && std::abs(length - lengths_.back()) < 1e-10 * length) length = lengths_.back();
  for (int k = 1; k <= count; ++k) {
    lengths_.push_back(length);
    times_.push_back(k == count ? time : start + (k * length));
  }
}

Timeline Timeline::divided(int parts) const {
  Timeline finer = *this;
  finer.lengths_.clear();
  finer.times_ = {0};
  for (int step = 0; step < steps(); ++step) {
    for (int left = parts - 1; left >= 0; --left) {
      finer.lengths_.push_back(lengths_[step] / parts);
      finer.times_.push_back(times_[step + 1] - (left * finer.lengths_.back()));
    }
  }
  for (auto& [key, schedule] : finer.schedules_) {
    for (int& point : schedule.points) point *= parts;
  }
  return finer;
}

std::span<const int> Timeline::dates(const Contract& contract) const {
  return std::span(schedules_.at(spacing_key(contract.expiry / contract.dates)).points).first(contract.dates);
}

}  // namespace gridstride::finance::equity
