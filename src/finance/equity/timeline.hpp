#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "finance/equity/contract.hpp"

namespace gridstride::finance::equity {

/// The time steps of a path. They stop at every date of the book, and under Heston also between those dates.
/// Point k is the time after k steps.
class Timeline {
 public:
  Timeline(const EquityModel& model, std::span<const Contract> book, double steps_per_year);

  [[nodiscard]] int steps() const { return static_cast<int>(lengths_.size()); }
  [[nodiscard]] std::span<const double> lengths() const { return lengths_; }
  [[nodiscard]] double time(int point) const { return times_[point]; }

  /// Returns the points of a contract's evenly spaced dates. Contracts with the same spacing get spans that
  /// start at the same address, so that they can share running sums and extremes.
  [[nodiscard]] std::span<const int> dates(const Contract& contract) const;
  /// Returns the points at which early exercise is decided, if there is any. Under Black-Scholes they exclude
  /// the expiry. An American's include today and every multiple of 1 / steps_per_year before its expiry.
  [[nodiscard]] std::vector<int> exercises(const Contract& contract) const;

 private:
  /// The first `count` multiples of `spacing`, and the point at which each falls.
  struct Schedule {
    double spacing = 0;
    int count = 0;
    std::vector<int> points;
  };

  void add_schedule(double spacing, int count);
  [[nodiscard]] std::span<const int> points(double spacing, int count) const;
  [[nodiscard]] int exercises_before_expiry(const Contract& american) const;

  double steps_per_year_;
  bool decides_at_expiry_;
  std::map<std::int64_t, Schedule> schedules_;
  std::vector<double> lengths_;
  std::vector<double> times_{0};
};

}  // namespace gridstride::finance::equity
