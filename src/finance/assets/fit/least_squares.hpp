/// Fits any family of models to quotes, by penalised least squares in Black's volatility.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "finance/assets/fit/targets.hpp"

namespace gridstride::finance::assets {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Maps a coordinate, which may be any number, to a parameter between two bounds by the logistic function.
struct BoundedParameter {
  double low;
  double high;

  [[nodiscard]] double at(double coordinate) const {
    return low + ((high - low) / (1 + std::exp(-std::clamp(coordinate, -30.0, 30.0))));
  }
  [[nodiscard]] double coordinate(double parameter) const {
    const double share = std::clamp((parameter - low) / (high - low), 1e-13, 1 - 1e-13);
    return std::log(share / (1 - share));
  }
  /// Returns the derivative of the parameter by its coordinate.
  [[nodiscard]] double slope(double parameter) const {
    return (parameter - low) * (high - parameter) / (high - low);
  }
};

/// Models of one kind, each at a point in a space of coordinates that has no bounds.
class ModelFamily {
 public:
  /// It receives the next target's time value on X, and its derivatives by the first few coordinates. Those
  /// by the rest are zero.
  using Receiver = std::function<void(double time_value, std::span<const double> slopes)>;

  virtual ~ModelFamily() = default;

  [[nodiscard]] virtual AssetDynamics dynamics_at(const Eigen::VectorXd& point) const = 0;
  [[nodiscard]] virtual Eigen::VectorXd point_of(const AssetDynamics& dynamics) const = 0;
  /// Turns derivatives by the parameters, in the order of QuoteJacobian, into those by the coordinates.
  [[nodiscard]] virtual Eigen::VectorXd pull_back(const AssetDynamics& dynamics,
                                                  std::span<const double> by_parameter) const = 0;
  /// Prices the targets in order. It returns false if the model at this point cannot.
  [[nodiscard]] virtual bool price(const Eigen::VectorXd& point, std::span<const Target> targets,
                                   bool with_slopes, const Receiver& receive) const = 0;

  /// The fit adds (point - centre)' matrix (point - centre) to the sum of squares.
  struct Penalty {
    Eigen::MatrixXd matrix;
    Eigen::VectorXd centre;
  };
  [[nodiscard]] virtual Penalty penalty() const = 0;
  /// Where an expiry has many quotes, those within so many deviations of each other are fitted by their mean.
  [[nodiscard]] virtual double pooling_width() const { return 0; }
};

/// It keeps a reference to the family.
class LeastSquares {
 public:
  /// Every target must have a weight above zero.
  LeastSquares(const ModelFamily& family, std::vector<Target> targets);

  struct Evaluation {
    Eigen::VectorXd point;
    /// There is a row for each pool of targets: its mean miss, times the root of its weight.
    Eigen::VectorXd misses;
    RowMatrix jacobian;
    double cost;
  };
  [[nodiscard]] std::optional<Evaluation> evaluate(const Eigen::VectorXd& point) const;

  /// These two return half the cost's gradient, and Gauss and Newton's approximation to half its Hessian.
  [[nodiscard]] Eigen::VectorXd gradient(const Evaluation& at) const;
  [[nodiscard]] Eigen::MatrixXd normal_matrix(const Evaluation& at) const;

  /// Runs the method of Levenberg (1944) and Marquardt (1963), until a step would lower the cost by less than
  /// `tolerance` of it. It returns nothing if the model at the start has no prices.
  [[nodiscard]] std::optional<Evaluation> minimise(const Eigen::VectorXd& start, double tolerance) const;

  /// A target's miss enters one row, times a factor.
  struct Share {
    Eigen::Index row;
    double factor;
  };
  [[nodiscard]] const std::vector<Share>& shares() const { return shares_; }

 private:
  const ModelFamily& family_;
  std::vector<Target> targets_;
  ModelFamily::Penalty penalty_;
  std::vector<Share> shares_;
};

/// Solves a positive definite system for each column of `right`. It returns nothing if the matrix is not so.
std::optional<Eigen::MatrixXd> solve_positive(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right);

/// Returns Black's volatility of each target under the model. Throws InputError if it has no prices.
std::vector<double> model_volatilities(const ModelFamily& family, const Eigen::VectorXd& point,
                                       std::span<const Target> targets);

}  // namespace gridstride::finance::assets
