/// The least-squares problem behind a Calibration. Its parameters are the logs of the volatilities at the
/// knots.
///
/// With a swap rate's sensitivities to the forwards frozen at today's curve, its variance is a quadratic form
/// in those volatilities. So the objective's gradient and Hessian are exact and cheap.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "finance/market/cash_flows.hpp"
#include "finance/rates/model.hpp"

namespace gridstride::finance::rates {

inline constexpr std::size_t max_swaption_quotes = 2000;

class SwaptionFit {
 public:
  /// Sets up the problem that `calibration` solves, or is to solve, for the rest of `model`.
  SwaptionFit(const LiborMarketModel& model, const Calibration& calibration);

  /// Minimises the objective from the calibration's own volatilities, and fills in those and `fitted`.
  void solve(Calibration& calibration) const;

  /// How the fitted volatilities, by [interval][knot], move with the quotes: a column for each.
  struct Sensitivities {
    Eigen::MatrixXd by_vol_quote;
    Eigen::MatrixXd by_curve_quote;
  };
  /// Finds them by the implicit function theorem: the objective's gradient stays zero. `curve` is the one
  /// that was fitted on, or null.
  [[nodiscard]] Sensitivities sensitivities(const Curve* curve, int threads) const;

 private:
  struct Swaption {
    double time;
    double volatility;
    GridCashFlows floating;
    GridCashFlows annuity;
  };
  /// A swap rate's variance is the sum over calendar intervals of |matrix × the interval's volatilities|².
  struct RateLoadings {
    double displaced_rate;
    std::vector<Eigen::MatrixXd> intervals;
  };
  struct Evaluation {
    double objective = 0;
    Eigen::VectorXd fitted;
    Eigen::VectorXd gradient;
    /// The derivatives of `fitted`, indexed [parameter][quote].
    Eigen::MatrixXd jacobian;
    Eigen::MatrixXd hessian;
  };

  [[nodiscard]] RateLoadings rate_loadings(const Swaption& swaption,
                                           const std::vector<double>& discounts) const;
  [[nodiscard]] std::vector<RateLoadings> all_loadings(const std::vector<double>& discounts) const;
  [[nodiscard]] Evaluation evaluate(const std::vector<RateLoadings>& all_loadings,
                                    const Eigen::VectorXd& parameters, bool with_hessian) const;

  Calibration given_;
  Model grid_;
  Factors factors_;
  Eigen::Index knots_;
  std::vector<Swaption> swaptions_;
  Eigen::VectorXd parameters_;
  Eigen::MatrixXd penalty_;
};

/// Whether the model has a calibration that was fitted on the curve that it has now.
bool fitted_on_its_curve(const LiborMarketModel& model);

/// Solves the model's calibration on the model's curve, from the volatilities that it holds.
void fit_to_curve(LiborMarketModel& model);

}  // namespace gridstride::finance::rates
