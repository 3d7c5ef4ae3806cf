/// Chooses the times at which paths are simulated, and splits a decision that falls between two of them.
#pragma once

#include <span>
#include <vector>

#include "finance/rates/position.hpp"

namespace gridstride::finance::rates {

/// The fraction `share` of an exercise opportunity, which is decided after `point` steps.
struct Observation {
  int opportunity;
  int point;
  double share;
};

/// The simulation times, called points. They are the model's grid and, for a dated model, also the ends of
/// the calendar intervals of its volatility and the points of a lattice on either side of each exercise time.
/// The lattice is the same for every book.
class Timeline {
 public:
  Timeline(const Model& model, std::span<const Position> book);

  [[nodiscard]] int steps() const { return static_cast<int>(lengths_.size()); }
  [[nodiscard]] const std::vector<double>& lengths() const { return lengths_; }
  /// Returns the accrual period that contains a point, and so also the step that starts there.
  [[nodiscard]] int period(int point) const { return periods_[point]; }
  [[nodiscard]] int interval(int step) const { return intervals_[step]; }
  /// Returns the number of periods for which a forward keeps moving after its own period has begun. That is 0
  /// on the grid, and for dated trades enough to observe every decision that depends on the forward.
  [[nodiscard]] int periods_live_after_start() const { return periods_live_after_start_; }
  /// Returns the volatility of forward `i` over a step, which is zero once the forward has stopped moving.
  [[nodiscard]] double volatility(const Model& model, int step, int i) const;

  /// Returns one or two observations for each of the position's exercise opportunities, in order of time.
  [[nodiscard]] std::vector<Observation> observations(const Position& position) const;

 private:
  struct Bracket {
    double before;
    double after;
  };
  [[nodiscard]] Bracket on_lattice(double time) const;

  std::vector<double> grid_;
  bool dated_;
  int periods_live_after_start_ = 0;
  std::vector<double> points_;
  std::vector<double> lengths_;
  std::vector<int> periods_;
  std::vector<int> intervals_;
};

}  // namespace gridstride::finance::rates
