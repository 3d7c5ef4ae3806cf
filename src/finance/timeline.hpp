/// The times that paths are simulated at, and how a decision between two of them is observed.
#pragma once

#include <span>
#include <vector>

#include "finance/position.hpp"

namespace gridstride::finance {

/// A share of one right, decided after `point` steps.
struct Observation {
  int right;
  int point;
  double share;
};

/// The grid's points, and for a dated model also the ends of its volatility's intervals and those points of a
/// fixed lattice that lie on either side of a decision. The lattice is the same for every book.
class Timeline {
 public:
  Timeline(const Model& model, std::span<const Position> book);

  [[nodiscard]] int steps() const { return static_cast<int>(lengths_.size()); }
  [[nodiscard]] const std::vector<double>& lengths() const { return lengths_; }
  /// The period that a point lies in, which is also that of the step from it.
  [[nodiscard]] int period(int point) const { return periods_[point]; }
  [[nodiscard]] int interval(int step) const { return intervals_[step]; }
  /// For how many periods a forward goes on moving once its own has begun: none on the grid, and for dated
  /// trades until every decision on it has been observed.
  [[nodiscard]] int linger() const { return linger_; }
  /// Of forward `i` over a step; zero once it has stopped.
  [[nodiscard]] double volatility(const Model& model, int step, int i) const;

  /// In order of time, one or two for each right.
  [[nodiscard]] std::vector<Observation> observations(const Position& position) const;

 private:
  struct Bracket {
    double before;
    double after;
  };
  [[nodiscard]] Bracket on_lattice(double time) const;

  std::vector<double> grid_;
  bool dated_;
  int linger_ = 0;
  std::vector<double> points_;
  std::vector<double> lengths_;
  std::vector<int> periods_;
  std::vector<int> intervals_;
};

}  // namespace gridstride::finance
