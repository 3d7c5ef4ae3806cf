/// The right-hand side of the pricing equation on a mesh, with its transpose and its derivatives.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "finance/assets/grid/mesh.hpp"
#include "finance/equity/grid/scheme.hpp"
#include "finance/equity/grid/stencil.hpp"

namespace gridstride::finance::assets::grid {

using equity::grid::Stencil;
using Values = equity::grid::Field<double>;

/// The weights of the equation's three terms.
struct Terms {
  double state = 0;
  double variance = 0;
  double mixed = 0;
};

/// The derivatives of the price that the adjoint sweep gathers.
struct Slopes {
  std::vector<TimedSlope> by_log_growth{};
  std::vector<TimedSlope> by_log_discount{};
  /// There is one for each Problem::offset().
  std::vector<double> by_offset{};
  /// This is by a factor on the state at every node, where the payoff takes it.
  double by_log_state = 0;
  std::vector<double> by_parameter{};
};

/// The differences are in the state itself, not its logarithm, so they are exact for a forward. The value is
/// linear at both ends, where the terms along the state vanish.
template <bool is_heston>
class Generator {
 public:
  Generator(const Problem& problem, const Mesh& mesh) : problem_(problem), mesh_(mesh) {
    for (const double x : mesh.log_states) states_.push_back(problem.carry.pure_spot() * std::exp(x));
    if constexpr (is_heston) along_variance_ = variance_stencils(*problem.heston);
  }

  [[nodiscard]] int rows() const { return is_heston ? static_cast<int>(mesh_.variances.size()) : 1; }
  [[nodiscard]] int columns() const { return static_cast<int>(states_.size()); }
  [[nodiscard]] int nodes() const { return columns() * rows(); }
  [[nodiscard]] double state(int i) const { return states_[i]; }
  [[nodiscard]] double variance(int j) const { return is_heston ? mesh_.variances[j] : 1; }
  /// The weights of the neighbours are for a variance of 1.
  [[nodiscard]] const Stencil& along_state(int i) const { return along_state_[i]; }
  [[nodiscard]] const Stencil& along_variance(int j) const { return along_variance_[j]; }

  [[nodiscard]] bool serves(const Stage& stage) const { return stage.paid == paid_ && stage.slice == slice_; }

  /// Takes the stage's volatility and dividends.
  void move_to(const Stage& stage) {
    if (serves(stage)) return;
    paid_ = stage.paid;
    slice_ = stage.slice;
    for (int i = 1; i + 1 < columns(); ++i) {
      const double exposed = problem_.exposed(states_[i], paid_);
      const double noise = exposed * problem_.volatility(slice_, mesh_.log_states[i]);
      const double below = exposed - problem_.exposed(states_[i - 1], paid_);
      const double above = states_[i + 1] - states_[i];
      const double mixed = noise / (below + above);
      along_state_[i] = noise > 0 ? Stencil{mixed * noise / below, mixed * noise / above, mixed} : Stencil{};
    }
  }

  /// Calls `store` with each node and the weighted terms of `u` there.
  template <class Store>
  void apply(Terms weights, const double* u, const Store& store) const {
    each_node([&](int i, int j, int n) {
      double sum = weights.state * state_term(u, i, j, n);
      if constexpr (is_heston) {
        const Stencil& along = along_variance_[j];
        sum += (weights.variance * ((along.below * (u[n - 1] - u[n])) + (along.above * (u[n + 1] - u[n])))) +
               (weights.mixed * along_state_[i].mixed * along.mixed * corners(u, n));
      }
      store(n, sum);
    });
  }

  /// Adds the transpose of the weighted terms, applied to `adjoint`, to `sum`.
  void add_transpose(Terms weights, const double* adjoint, double* sum) const {
    const int line = rows();
    each_node([&](int i, int j, int n) {
      const auto spread = [&](const Stencil& along, int stride, double amount) {
        sum[n - stride] += amount * along.below;
        sum[n] -= amount * (along.below + along.above);
        sum[n + stride] += amount * along.above;
      };
      spread(along_state_[i], line, weights.state * variance(j) * adjoint[n]);
      if constexpr (is_heston) {
        spread(along_variance_[j], 1, weights.variance * adjoint[n]);
        const double corner = weights.mixed * along_state_[i].mixed * along_variance_[j].mixed * adjoint[n];
        sum[n + line + 1] += corner;
        sum[n + line - 1] -= corner;
        sum[n - line + 1] -= corner;
        sum[n - line - 1] += corner;
      }
    });
  }

  /// Notes how the product of `adjoint` and the weighted terms of `u` depends on the coefficients.
  void note(Terms weights, const double* adjoint, const double* u) {
    each_node([&](int i, int j, int n) {
      by_log_noise_[i] += 2 * weights.state * adjoint[n] * state_term(u, i, j, n);
      if constexpr (is_heston) {
        const double mixed = weights.mixed * adjoint[n] * along_state_[i].mixed * corners(u, n);
        by_log_noise_[i] += mixed * along_variance_[j].mixed;
        Stencil& by = by_variance_stencil_[j];
        by.below += weights.variance * adjoint[n] * (u[n - 1] - u[n]);
        by.above += weights.variance * adjoint[n] * (u[n + 1] - u[n]);
        by.mixed += mixed;
      }
    });
  }

  /// Turns the notes into slopes by the volatility and the offset. It must precede a move to another stage.
  void hand_over_notes(Slopes& slopes) {
    for (int i = 0; i < columns(); ++i) {
      const double slope = std::exchange(by_log_noise_[i], 0);
      if (slope == 0) continue;
      const double x = mesh_.log_states[i];
      problem_.add_vega(slice_, x, slope / problem_.volatility(slice_, x), slopes.by_parameter);
      if (!problem_.carry.escrowed()) slopes.by_offset[paid_] += slope / problem_.exposed(states_[i], paid_);
    }
  }

  /// Returns the derivative by one of Heston's parameters, through the stencils along the variance.
  [[nodiscard]] double slope_by(double HestonVariance::* parameter) const {
    constexpr double bump = 1e-7;
    HestonVariance bumped = *problem_.heston;
    bumped.*parameter += bump;
    const std::vector<Stencil> moved = variance_stencils(bumped);
    double change = 0;
    for (int j = 0; j < rows(); ++j) {
      const Stencil& by = by_variance_stencil_[j];
      const Stencil& base = along_variance_[j];
      change += (by.below * (moved[j].below - base.below)) + (by.above * (moved[j].above - base.above)) +
                (by.mixed * (moved[j].mixed - base.mixed));
    }
    return change / bump;
  }

  /// Calls `visit` with the column, the row and the position of each node.
  template <class Visit>
  void each_node(const Visit& visit) const {
    const int line = rows();
    const int count = columns();
    for (int i = 0, n = 0; i < count; ++i) {
      for (int j = 0; j < line; ++j, ++n) visit(i, j, n);
    }
  }

 private:
  [[nodiscard]] std::vector<Stencil> variance_stencils(const HestonVariance& heston) const {
    return equity::grid::variance_stencils(problem_.variance_axis(heston), {{}, mesh_.variances, {}});
  }

  [[nodiscard]] double state_term(const double* u, int i, int j, int n) const {
    const Stencil& along = along_state_[i];
    return variance(j) * ((along.below * (u[n - rows()] - u[n])) + (along.above * (u[n + rows()] - u[n])));
  }

  [[nodiscard]] double corners(const double* u, int n) const {
    return (u[n + rows() + 1] - u[n + rows() - 1]) - (u[n - rows() + 1] - u[n - rows() - 1]);
  }

  const Problem& problem_;
  const Mesh& mesh_;
  std::vector<double> states_;
  int paid_ = -1;
  int slice_ = -1;
  std::vector<Stencil> along_state_ = std::vector<Stencil>(mesh_.log_states.size());
  std::vector<Stencil> along_variance_;
  /// The noise at a node is its volatility times the part of the price that is exposed to it.
  std::vector<double> by_log_noise_ = std::vector<double>(mesh_.log_states.size());
  std::vector<Stencil> by_variance_stencil_ = std::vector<Stencil>(mesh_.variances.size());
};

}  // namespace gridstride::finance::assets::grid
