#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "finance/equity/contract.hpp"

namespace gridstride::finance::equity {

/// The steps of a path: to every date of a book, and under Heston between them. Point k is the end of k
/// steps.
class Timeline {
 public:
  Timeline(const EquityModel& model, std::span<const Contract> book, double steps_per_year);

  [[nodiscard]] int steps() const { return static_cast<int>(lengths_.size()); }
  [[nodiscard]] std::span<const double> lengths() const { return lengths_; }
  [[nodiscard]] double time(int point) const { return times_[point]; }

  /// The points of a contract's evenly spaced dates. Those of contracts with one spacing start at one
  /// address, so that they can share what is tracked over them.
  [[nodiscard]] std::span<const int> dates(const Contract& contract) const;
  /// The points at which a contract is decided on: none without early exercise, and under Black-Scholes not
  /// its expiry. An American has today, and every multiple of 1 / steps_per_year.
  [[nodiscard]] std::vector<int> choices(const Contract& contract) const;

 private:
  /// The multiples of a spacing.
  struct Schedule {
    double spacing = 0;
    int count = 0;
    std::vector<int> points;
  };

  void add_schedule(double spacing, int count);
  [[nodiscard]] std::span<const int> points(double spacing, int count) const;
  [[nodiscard]] int exercises_before_expiry(const Contract& american) const;

  double steps_per_year_;
  bool chooses_at_expiry_;
  std::map<std::int64_t, Schedule> schedules_;
  std::vector<double> lengths_;
  std::vector<double> times_{0};
};

}  // namespace gridstride::finance::equity
