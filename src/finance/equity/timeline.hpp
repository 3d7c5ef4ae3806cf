#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "finance/equity/contract.hpp"

namespace gridstride::finance::equity {

/// Rounds a time to about 30 ms, so that dates that differ only by rounding error share a point.
std::int64_t time_key(double time);

void check_steps_per_year(double asked);

/// Returns the steps a year that a trade with this expiry needs, or 0 if any length is exact.
double steps_in_a_year(const EquityModel& model, const Simulation& simulation, double expiry);

/// The time steps of a path. They stop at every date of the simulated trades, and under Heston also between
/// those dates. Point k is the time after k steps.
class Timeline {
 public:
  static constexpr int max_steps = 500'000;

  Timeline(const EquityModel& model, std::span<const Contract> book, const Simulation& simulation);

  /// Returns the same timeline with each step divided into `parts` equal ones.
  [[nodiscard]] Timeline divided(int parts) const;

  [[nodiscard]] int steps() const { return static_cast<int>(lengths_.size()); }
  /// Whether the dates are so close that every step is under half as long as the model needs.
  [[nodiscard]] bool has_spare_steps() const { return has_spare_steps_; }
  [[nodiscard]] std::span<const double> lengths() const { return lengths_; }
  [[nodiscard]] double time(int point) const { return times_[point]; }

  /// Returns the points of a contract's evenly spaced dates. Contracts with the same spacing get spans that
  /// start at the same address, so that they can share running sums and extremes.
  [[nodiscard]] std::span<const int> dates(const Contract& contract) const;

 private:
  /// The first `count` multiples of `spacing`, and the point at which each falls.
  struct Schedule {
    double spacing = 0;
    int count = 0;
    std::vector<int> points;
  };

  void step_to(double time, double steps_a_year);

  std::map<std::int64_t, Schedule> schedules_;
  std::vector<double> lengths_;
  std::vector<double> times_{0};
  bool has_spare_steps_ = true;
};

}  // namespace gridstride::finance::equity
