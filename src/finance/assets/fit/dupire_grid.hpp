/// Solves Dupire's (1994) forward equation for the prices of all strikes at once, with their derivatives.
#pragma once

#include <span>
#include <vector>

#include "finance/assets/fit/least_squares.hpp"

namespace gridstride::finance::assets {

/// The unknown is w, the time value over the root of the strike. At the log strike x it follows
///
///     2 / volatility² dw/dt = d²w/dx² - w / 4 + delta(x).
///
/// The scheme is Numerov's in x, which is of fourth order, and Crank and Nicolson's in time.
class DupireGrid {
 public:
  /// The points resolve a `least_deviation` at the money, and go out to the log strikes of ±`reach`.
  /// Derivatives will be by at most so many `coordinates`.
  DupireGrid(double least_deviation, double reach, Eigen::Index coordinates);

  [[nodiscard]] std::span<const double> log_strikes() const { return log_strikes_; }

  /// Sets the volatility at each point from now on. `log_slopes` has a row for each point, and a column for
  /// each of the next few coordinates, with the derivative of the log of that volatility.
  void set_volatilities(const Eigen::VectorXd& volatilities, RowMatrix log_slopes);
  void step(double time);

  /// Returns the time value at a log strike, and sets `slopes` to its derivatives by the coordinates so far.
  double time_value(double log_strike, Eigen::RowVectorXd& slopes) const;

 private:
  /// The weights of a point and its neighbours in one row of a tridiagonal matrix.
  struct Stencil {
    double below = 0;
    double here = 0;
    double above = 0;
  };
  void factorise(double time);
  /// Steps the first `width` columns of the state. add_source(k, scale) adds that multiple of the source to
  /// row k of the sums.
  template <class Source>
  void advance(RowMatrix& state, Eigen::Index width, const Source& add_source);

  std::vector<double> log_strikes_;
  Eigen::Index centre_ = 0;
  std::vector<Stencil> mass_;
  std::vector<Stencil> stiffness_;

  Eigen::VectorXd inverse_variances_;
  RowMatrix log_slopes_;
  /// A step solves L (next + last) = R last + source. These are R, and L after elimination.
  std::vector<Stencil> right_;
  std::vector<Stencil> left_;

  RowMatrix values_;
  RowMatrix slopes_;
  Eigen::Index coordinates_used_ = 0;
  RowMatrix sums_;
};

}  // namespace gridstride::finance::assets
