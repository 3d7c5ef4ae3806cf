/// Chooses the times at which paths are simulated, and splits a decision that falls between two of them.
#pragma once

#include <algorithm>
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

/// A Stage of a Bermudan, and the opportunity whose value is its state.
struct StagePlace {
  Stage stage;
  int opportunity;
  int point;
  /// The stage's steps end at this point, which is its own if it has none.
  int end;
  /// The opportunity that is next after those steps.
  int next;
};

/// The simulation times, called points. They are the model's grid and, for a dated model, also the ends of
/// the calendar intervals of its volatility and the points of a lattice on either side of each exercise time.
/// The lattice is the same for every book.
class Timeline {
 public:
  Timeline(const Model& model, std::span<const Position> book);
  /// Returns the timeline of the book's scripts, which stops at the very time of each of their events.
  static Timeline of_scripts(const Model& model, std::span<const Position> book);

  /// Returns the same timeline with each step divided into `parts` equal ones.
  [[nodiscard]] Timeline divided(int parts) const;
  /// Returns the point at which a period of a model without dates starts.
  [[nodiscard]] int start_of(int period) const { return period * parts_; }
  [[nodiscard]] int steps() const { return static_cast<int>(lengths_.size()); }
  [[nodiscard]] const std::vector<double>& lengths() const { return lengths_; }
  /// Returns the last point that is not after the time.
  [[nodiscard]] int point_at(double time) const;
  /// Returns the accrual period that contains a point, and so also the step that starts there.
  [[nodiscard]] int period(int point) const { return periods_[point]; }
  /// Returns the row of outputs that a step's vegas go to. That is its calendar interval, except that a dated
  /// model's first step has one of its own before them, which gives the time decay.
  [[nodiscard]] int vega_row(int step) const { return intervals_[step] + (dated_ && step >= parts_ ? 1 : 0); }
  /// Returns the calendar interval of such a row.
  [[nodiscard]] int interval_of_row(int row) const { return dated_ ? std::max(row - 1, 0) : row; }
  [[nodiscard]] double first_row_length() const { return points_[parts_]; }
  /// Returns the first part of the step that was divided to make this one. All parts have one variance.
  [[nodiscard]] int first_part(int step) const { return step - (step % parts_); }
  [[nodiscard]] int parts() const { return parts_; }
  /// Returns the times whose variances a whole step and the next one take. That is a step's middle, or for
  /// the first one today, and it is drawn over the step before.
  [[nodiscard]] std::pair<double, double> variance_times(int step) const {
    const auto time = [&](int first) {
      return first == 0 || first == steps() ? points_[first] : (points_[first] + points_[first + parts_]) / 2;
    };
    return {time(first_part(step)), time(first_part(step) + parts_)};
  }
  /// Returns the number of periods for which a forward keeps moving after its own period has begun. That is 0
  /// on the grid, and for dated trades enough to observe every decision that depends on the forward.
  [[nodiscard]] int periods_live_after_start() const { return periods_live_after_start_; }
  /// Returns the volatility of forward `i` over a step, which is zero once the forward has stopped moving.
  [[nodiscard]] double volatility(const Model& model, int step, int i) const {
    if (i < first_moving(step) || i >= model.periods) return 0;
    return model.scales[i] * model.volatility[intervals_[step]][std::max(i - periods_[step] - 1, 0)] *
           fading(step, i);
  }
  /// Makes a forward's volatility fall linearly to zero through its own period, as in the forward market
  /// model (Lyashenko and Mercurio, 2019). A path then has the right variance at every time, and not only at
  /// those that pricing observes it.
  void fade_live_forwards() { fades_ = true; }
  [[nodiscard]] bool fades() const { return fades_ && dated_; }
  /// Returns the mean over a step of the share of its volatility that forward `i` has left.
  [[nodiscard]] double fading(int step, int i) const {
    if (!fades_ || i != periods_[step] || i + 1 >= std::ssize(grid_)) return 1;
    return (grid_[i + 1] - points_[step] - (lengths_[step] / 2)) / (grid_[i + 1] - grid_[i]);
  }
  [[nodiscard]] int first_moving(int step) const {
    return std::max(periods_[step] + 1 - periods_live_after_start_, 0);
  }

  /// Returns one or two observations for each of the position's exercise opportunities, in order of time.
  [[nodiscard]] std::vector<Observation> observations(const Position& position) const;
  /// Returns a Bermudan's stages in order of time. They cover every step up to its last observation, and
  /// those that decide are in the order of its observations. A stage takes steps together up to `longest`
  /// years.
  [[nodiscard]] std::vector<StagePlace> stages(const Position& position, double longest) const;

 private:
  struct Bracket {
    double before;
    double after;
  };
  explicit Timeline(const Model& model) : grid_(model.times), dated_(model.dated) {}
  /// Adds the model's own points to those that trades need, and lays out the steps.
  void fill_in(const Model& model, bool on_grid);
  [[nodiscard]] Bracket on_lattice(double time) const;

  std::vector<double> grid_;
  bool dated_;
  bool fades_ = false;
  int parts_ = 1;
  int periods_live_after_start_ = 0;
  std::vector<double> points_;
  std::vector<double> lengths_;
  std::vector<int> periods_;
  std::vector<int> intervals_;
};

}  // namespace gridstride::finance::rates
