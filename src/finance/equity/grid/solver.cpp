/// The time stepping is the modified Craig-Sneyd scheme (In 't Hout and Welfert 2009), written for the change
/// over a step. Continuous exercise is enforced within its solves along the spot (Brennan and Schwartz 1977).
#include "finance/equity/grid/solver.hpp"

#include <algorithm>
#include <cmath>

#include "finance/equity/grid/scheme.hpp"
#include "finance/equity/grid/stencil.hpp"

namespace gridstride::finance::equity::grid {
namespace {

PutPair larger(PutPair a, PutPair b) {
  return a > b ? a : b;
}

template <bool is_heston>
class Stepper {
 public:
  Stepper(const UnitPut& put, const Mesh& mesh)
      : put_(put),
        mesh_(mesh),
        by_spot_(spot_stencils(put, mesh)),
        by_variance_(variance_stencils(put, mesh)) {
    for (const double spot : mesh.spots) {
      // Dates that are a short time apart are worth as much as continuous exercise that forgoes a quarter of
      // a period's carry. The quarter is the variance of a Gaussian random walk's overshoot of a boundary.
      const double forgone = std::max(put.rate - (put.dividend * spot), 0.0) * put.schedule.spacing / 4;
      obstacle_.push_back(PutPair{1 - spot - forgone, -HUGE_VAL});
    }
    exercise_on_date();
    for (PutPair& value : std::span(values_.data(), nodes_)) value[european] = value[early];
  }

  void take(const TimeStep& step) {
    if (std::abs(step.length - length_) > 1e-9 * length_) factorise(step.length);
    PutPair* euler = euler_.data();
    PutPair* right = right_.data();
    // This keeps the far tail clear of subnormal numbers, which are slow.
    constexpr double tiny = 1e-200;
    differentiate(values_.data(), length_, length_, [=](int n, PutPair found) { euler[n] = found + tiny; });
    solve_implicit(euler, step.exercises_throughout);
    differentiate(change_.data(), (0.5 - implicitness_) * length_, length_ / 2,
                  [=](int n, PutPair found) { right[n] = euler[n] + found; });
    solve_implicit(right, step.exercises_throughout);
    PutPair* values = values_.data();
    const PutPair* change = change_.data();
    for (int n = 0; n < nodes_; ++n) values[n] += change[n];
    if (step.ends_on_date) exercise_on_date();
  }

  Solution solution() {
    Solution found;
    if constexpr (is_heston) {
      found = at_todays_variance();
    } else {
      found.values.assign(values_.data(), values_.data() + nodes_);
    }
    constexpr double rounding = 1e-14;
    for (int i = 0; i < spots_; ++i) {
      const double payoff = 1 - mesh_.spots[i];
      found.exercised.push_back(payoff > 0 &&
                                (at_obstacle_[i] || found.values[i][early] <= payoff + rounding));
    }
    return found;
  }

 private:
  [[nodiscard]] int rows() const { return is_heston ? static_cast<int>(by_variance_.size()) : 1; }

  /// Evaluates the parabola through the three variances nearest to v0.
  Solution at_todays_variance() {
    const int first = std::clamp(todays_row_ - 1, 0, rows() - 3);
    const double* v = &mesh_.variances[first];
    const double v0 = put_.v0;
    Solution found;
    for (int n = first; n < nodes_; n += rows()) {
      const PutPair* u = values_.data() + n;
      const PutPair slope = (u[1] - u[0]) / (v[1] - v[0]);
      const PutPair bend = (((u[2] - u[1]) / (v[2] - v[1])) - slope) / (v[2] - v[0]);
      found.values.push_back(u[1] + ((v0 - v[1]) * (slope + ((v0 - v[0]) * bend))));
      found.by_v0.push_back(slope + (((2 * v0) - v[0] - v[1]) * bend));
    }
    return found;
  }

  /// Takes the larger of holding and exercising.
  void exercise_on_date() {
    PutPair* values = values_.data();
    PutPair* gains = change_.data();
    for (int i = 0; i < spots_; ++i) {
      for (int n = i * rows(); n < (i + 1) * rows(); ++n) gains[n] = (1 - mesh_.spots[i]) - values[n];
    }
    for (int n = 0; n < nodes_; ++n) {
      values[n][early] +=
          CellGain(gains[n - rows()][early], gains[n][early], gains[n + rows()][early]).mean();
    }
  }

  /// Applies the equation's right-hand side to `u`, with one weight on the terms along the axes and another
  /// on the mixed derivative.
  template <class Store>
  void differentiate(const PutPair* u, double along, double mixed, const Store& store) const {
    const int line = rows();
    const double rate = put_.rate;
    const Stencil* by_spot = by_spot_.data();
    const Stencil* by_variance = by_variance_.data();
    for (int start = 0; start < nodes_; start += line) {
      const double corner_weight = mixed * by_spot[start].mixed;
      for (int j = 0, n = start; j < line; ++j, ++n) {
        PutPair sum = (by_spot[n].below * (u[n - line] - u[n])) + (by_spot[n].above * (u[n + line] - u[n])) -
                      (rate * u[n]);
        if constexpr (is_heston) {
          sum += (by_variance[j].below * (u[n - 1] - u[n])) + (by_variance[j].above * (u[n + 1] - u[n]));
          const PutPair corners = (u[n + line + 1] - u[n + line - 1]) - (u[n - line + 1] - u[n - line - 1]);
          store(n, (along * sum) + (corner_weight * by_variance[j].mixed * corners));
        } else {
          store(n, along * sum);
        }
      }
    }
  }

  void factorise(double length) {
    length_ = length;
    const double weight = implicitness_ * length;
    const double diagonal = 1 + (weight * put_.rate);
    const Stencil* by_spot = by_spot_.data();
    Factor* down = downward_.data();
    for (int n = nodes_ - 1; n >= 0; --n)
      down[n] = next_factor(down[n + rows()], weight * by_spot[n].above, weight * by_spot[n].below, diagonal);
    Factor* up = upward_.data();
    for (int n = 0; has_two_boundaries_ && n < nodes_; ++n)
      up[n] = next_factor(up[n - rows()], weight * by_spot[n].below, weight * by_spot[n].above, diagonal);
    Factor* across = across_.data();
    for (int j = 0; j < rows(); ++j)
      across[j] =
          next_factor(across[j - 1], weight * by_variance_[j].below, weight * by_variance_[j].above, 1);
  }

  /// Leaves the result in `change_`. The other order of the axes is unstable where the variance is near zero.
  void solve_implicit(const PutPair* right, bool exercises) {
    exercises ? solve_with_exercise(right) : sweep<-1, false>(downward_.data(), right, change_.data());
    if constexpr (is_heston) {
      if (exercises && put_.schedule.is_continuous()) note_exercised();
      solve_lines(across_.data(), rows(), nodes_, change_.data());
    }
  }

  void solve_with_exercise(const PutPair* right) {
    PutPair* change = change_.data();
    sweep<-1, true>(downward_.data(), right, change);
    if (!has_two_boundaries_) return;
    // Each sweep is exact on one side of the exercise region, and too low on the other (Le Floc'h 2022).
    PutPair* other = other_sweep_.data();
    sweep<1, true>(upward_.data(), right, other);
    for (int n = 0; n < nodes_; ++n) change[n] = larger(change[n], other[n]);
  }

  /// Eliminates along the spot in the given direction, and substitutes back while it enforces exercise.
  template <int direction, bool exercises>
  void sweep(const Factor* factors, const PutPair* right, PutPair* x) {
    const int line = rows();
    const int stride = direction * line;
    const PutPair* values = values_.data();
    for (int k = 0, n = direction > 0 ? 0 : nodes_ - 1; k < nodes_; ++k, n += direction)
      x[n] = (factors[n].scale * right[n]) + (factors[n].eliminated * x[n - stride]);
    for (int k = 0, i = direction > 0 ? spots_ - 1 : 0; k < spots_; ++k, i -= direction) {
      const PutPair obstacle = obstacle_[i];
      for (int n = i * line; n < (i + 1) * line; ++n) {
        const PutPair held = x[n] + (factors[n].substituted * x[n + stride]);
        x[n] = exercises ? larger(held, obstacle - values[n]) : held;
      }
    }
  }

  /// Notes where today's variance is at the obstacle, before the solve along the variance blurs that.
  void note_exercised() {
    for (int i = 0, n = todays_row_; i < spots_; ++i, n += rows())
      at_obstacle_[i] = change_.data()[n][early] <= obstacle_[i][early] - values_.data()[n][early];
  }

  const UnitPut& put_;
  const Mesh& mesh_;
  std::vector<Stencil> by_spot_;
  std::vector<Stencil> by_variance_;
  int spots_ = static_cast<int>(mesh_.spots.size());
  int nodes_ = spots_ * rows();
  /// The last few lines that are solved together may lie in the margin.
  int margin_ = lines_together * rows();
  int todays_row_ = nearest(mesh_.variances, put_.v0);
  double implicitness_ = implicitness(is_heston);
  bool has_two_boundaries_ = put_.rate < 0;
  double length_ = 0;
  std::vector<PutPair> obstacle_;
  std::vector<bool> at_obstacle_ = std::vector<bool>(spots_);
  Field<Factor> downward_{nodes_, margin_};
  Field<Factor> upward_{has_two_boundaries_ ? nodes_ : 0, margin_};
  Field<Factor> across_{rows(), 1};
  Field<PutPair> values_{nodes_, margin_};
  /// The predictor's right-hand side is an explicit Euler step, and the corrector's adds to it.
  Field<PutPair> euler_{nodes_, margin_};
  Field<PutPair> right_{nodes_, margin_};
  Field<PutPair> change_{nodes_, margin_};
  Field<PutPair> other_sweep_{has_two_boundaries_ ? nodes_ : 0, margin_};
};

template <bool is_heston>
Solution step_to_today(const UnitPut& put, const Mesh& mesh, const std::function<void()>& poll) {
  Stepper<is_heston> stepper(put, mesh);
  for (const TimeStep& step : mesh.steps) {
    poll();
    stepper.take(step);
  }
  return stepper.solution();
}

}  // namespace

Solution solve(const UnitPut& put, const Mesh& mesh, const std::function<void()>& poll) {
  return put.is_heston ? step_to_today<true>(put, mesh, poll) : step_to_today<false>(put, mesh, poll);
}

}  // namespace gridstride::finance::equity::grid
