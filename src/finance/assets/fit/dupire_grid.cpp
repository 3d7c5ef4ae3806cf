#include "finance/assets/fit/dupire_grid.hpp"

namespace gridstride::finance::assets {

DupireGrid::DupireGrid(double least_deviation, double reach, Eigen::Index coordinates) {
  // Far from the money the spacing is this share of the log strike, so that every expiry is resolved alike.
  constexpr double spacing = 0.07;
  centre_ = static_cast<Eigen::Index>(std::ceil(std::asinh(reach / least_deviation) / spacing));
  for (Eigen::Index k = -centre_; k <= centre_; ++k)
    log_strikes_.push_back(least_deviation * std::sinh(spacing * static_cast<double>(k)));
  const Eigen::Index points = std::ssize(log_strikes_);
  for (auto* stencils : {&mass_, &stiffness_, &right_, &left_}) stencils->resize(points);
  for (Eigen::Index k = 1; k + 1 < points; ++k) {
    const double down = log_strikes_[k] - log_strikes_[k - 1];
    const double up = log_strikes_[k + 1] - log_strikes_[k];
    Stencil& mass = mass_[k];
    mass.below = (down + up - (up * up / down)) / 12;
    mass.above = (down + up - (down * down / up)) / 12;
    mass.here = ((down + up) / 2) - mass.below - mass.above;
    stiffness_[k] = {(1 / down) - (mass.below / 4), -(1 / down) - (1 / up) - (mass.here / 4),
                     (1 / up) - (mass.above / 4)};
  }
  values_ = RowMatrix::Zero(points, 1);
  slopes_ = RowMatrix::Zero(points, coordinates);
  sums_ = RowMatrix::Zero(points, coordinates + 1);
  // The scheme reads the payoff's bare kink as a density with a variance below zero. This makes it zero.
  values_(centre_, 0) = log_strikes_[centre_ + 1] / 12;
}

void DupireGrid::set_volatilities(const Eigen::VectorXd& volatilities, RowMatrix log_slopes) {
  inverse_variances_ = volatilities.array().square().inverse();
  log_slopes_ = std::move(log_slopes);
  coordinates_used_ += log_slopes_.cols();
}

void DupireGrid::factorise(double time) {
  for (Eigen::Index k = 1; k + 1 < values_.rows(); ++k) {
    const Stencil right{4 / time * mass_[k].below * inverse_variances_[k - 1],
                        4 / time * mass_[k].here * inverse_variances_[k],
                        4 / time * mass_[k].above * inverse_variances_[k + 1]};
    const double below = (right.below - stiffness_[k].below) / 2;
    const double inverse_pivot = 1 / (((right.here - stiffness_[k].here) / 2) - (below * left_[k - 1].above));
    right_[k] = right;
    left_[k] = {below, inverse_pivot, inverse_pivot * (right.above - stiffness_[k].above) / 2};
  }
}

template <class Source>
void DupireGrid::advance(RowMatrix& state, Eigen::Index width, const Source& add_source) {
  const auto last = [&](Eigen::Index k) { return state.row(k).head(width); };
  const auto sum = [&](Eigen::Index k) { return sums_.row(k).head(width); };
  for (Eigen::Index k = 1; k + 1 < state.rows(); ++k) {
    const auto [below, here, above] = right_[k];
    sum(k) = left_[k].here * ((below * last(k - 1)) + (here * last(k)) + (above * last(k + 1)) -
                              (left_[k].below * sum(k - 1)));
    add_source(k, left_[k].here);
  }
  for (Eigen::Index k = state.rows() - 2; k > 0; --k) {
    sum(k) -= left_[k].above * sum(k + 1);
    last(k) = sum(k) - last(k);
  }
}

void DupireGrid::step(double time) {
  factorise(time);
  const RowMatrix before = values_;
  advance(values_, 1, [&](Eigen::Index k, double scale) {
    if (k == centre_) sums_(k, 0) += scale;
  });
  if (coordinates_used_ == 0) return;
  // The derivatives follow the same equation, with a source where the volatility depends on their coordinate.
  const Eigen::Index count = log_slopes_.cols();
  const RowMatrix forcing = (values_ - before).col(0).asDiagonal() * log_slopes_;
  advance(slopes_, coordinates_used_, [&](Eigen::Index k, double scale) {
    const auto [below, here, above] = right_[k];
    sums_.row(k).segment(coordinates_used_ - count, count) +=
        scale * ((below * forcing.row(k - 1)) + (here * forcing.row(k)) + (above * forcing.row(k + 1)));
  });
}

double DupireGrid::time_value(double log_strike, Eigen::RowVectorXd& slopes) const {
  constexpr Eigen::Index order = 6;
  const Eigen::Index above = std::ranges::lower_bound(log_strikes_, log_strike) - log_strikes_.begin();
  const Eigen::Index first = std::clamp<Eigen::Index>(above - (order / 2), 0, values_.rows() - order);
  slopes.setZero(coordinates_used_);
  double value = 0;
  // This is Lagrange's interpolation of the price of the call or the put, which has no kink at the money.
  for (Eigen::Index k = first; k < first + order; ++k) {
    double weight = std::exp(log_strike / 2);
    for (Eigen::Index other = first; other < first + order; ++other) {
      if (other != k) weight *= (log_strike - log_strikes_[other]) / (log_strikes_[k] - log_strikes_[other]);
    }
    const bool in_the_money = (log_strike >= 0) != (log_strikes_[k] >= 0);
    value += weight * (values_(k, 0) + (in_the_money ? 2 * std::sinh(std::abs(log_strikes_[k]) / 2) : 0));
    slopes += weight * slopes_.row(k).head(coordinates_used_);
  }
  return value;
}

}  // namespace gridstride::finance::assets
